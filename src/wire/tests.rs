use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use super::{Answer, Call};

struct Declarations(Config, BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_some() && self.1.insert(T::ident(&self.0), T::decl(&self.0)).is_none() {
            T::visit_dependencies(self);
        }
    }
}

#[test]
fn the_typescript_declarations_match_the_rust_types() {
    let mut all = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    all.visit::<Call>();
    all.visit::<Answer>();
    let body: String = all.1.values().map(|declaration| format!("\nexport {declaration}\n")).collect();
    let wanted = format!("// Generated from the Rust types: UPDATE_TYPES=1 cargo test --lib typescript\n{body}");
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/host/protocol.d.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(path, &wanted).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == wanted, "host/protocol.d.ts is stale: see its first line");
}
