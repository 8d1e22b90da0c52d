//! The routes that have answered before, which is the evidence that an outage of theirs may end.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::protocol::Route;

/// The most that are remembered.
const CAPACITY: usize = 1024;

/// Each with a digest of its address, if the wire showed one: a route that is given a wrong address has never answered.
#[derive(Debug, Default)]
pub struct Answered(VecDeque<(Route, Option<u64>)>);

impl Answered {
    pub fn add(&mut self, route: &Route, address: Option<&str>) {
        let entry = (route.clone(), address.map(digest));
        if !self.0.contains(&entry) {
            self.0.truncate(CAPACITY - 1);
            self.0.push_front(entry);
        }
    }

    pub fn contains(&self, route: &Route, address: Option<&str>) -> bool {
        let address = address.map(digest);
        self.0.iter().any(|(known, at)| known == route && at.zip(address).is_none_or(|(at, address)| at == address))
    }
}

/// A relay's path may hold a key.
fn digest(address: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(address)
}
