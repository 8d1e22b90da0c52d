//! Serves a scenario on loopback, prints its URL, and exits when its standard input closes.

use std::error::Error;
use std::net::Ipv4Addr;
use std::path::PathBuf;

use clap::Parser;
use testbed::provider::{Scenario, router};
use tokio::net::TcpListener;

/// A model provider on loopback that speaks OpenAI chat completions and Anthropic Messages.
#[derive(Parser)]
struct Args {
    /// The YAML scenario that each model plays. Without one, every request is answered.
    scenario: Option<PathBuf>,
    /// The port to listen on; 0 takes a free one.
    #[arg(long, default_value_t = 0)]
    port: u16,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    let scenario = match args.scenario {
        Some(path) => Scenario::from_yaml(&std::fs::read_to_string(path)?)?,
        None => Scenario::default(),
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await?;
    println!("http://{}", listener.local_addr()?);

    // The pipe closes however the parent ends, on every platform, so no provider is ever left behind.
    let (mut input, mut nowhere) = (tokio::io::stdin(), tokio::io::sink());
    tokio::select! {
        served = axum::serve(listener, router(scenario)) => served?,
        _ = tokio::io::copy(&mut input, &mut nowhere) => {}
    }
    Ok(())
}
