//! The flags of `phalanx serve`, each of which is also a variable of the environment.

use std::{path::PathBuf, time::Duration};

use clap::{Arg, ArgAction, builder::BoolishValueParser};

use super::{DEFAULT_ADDRESS, access::Access, limits::LimitFlags};
use crate::{log::Log, site::Contents, units};

#[derive(clap::Args)]
#[command(mut_args = from_environment, after_help = "\
    A flag wins over its variable. In a variable, a switch is true or false, and a list has commas.\n\
    Sizes are written as 64KiB or 10GB, and times as 250ms, 10s or 30d. docs/deployment.md gives each limit's reason.\n\n\
    Example: phalanx serve --listen 0.0.0.0:443 --data matches --tls-cert chain.pem --tls-key key.pem --referee")]
pub struct Arguments {
    /// The address and port to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    pub listen: String,
    /// Where every match is journalled
    #[arg(long, value_name = "DIR", default_value = "phalanx-data")]
    pub data: PathBuf,
    /// Run each room's game here too: to settle prints, supply snapshots, record results and serve thin clients
    #[arg(long)]
    pub referee: bool,
    #[command(flatten)]
    pub contents: Contents,
    /// How often to look for changes in --games and in the certificate; 0 is never
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = units::time)]
    pub watch_every: Duration,

    /// Serve wss:// and https:// with this PEM file's certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "TLS")]
    pub tls_cert: Option<PathBuf>,
    /// The PEM file with its private key
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "TLS")]
    pub tls_key: Option<PathBuf>,

    #[command(flatten)]
    pub access: Access,
    #[command(flatten)]
    pub limits: LimitFlags,
    #[command(flatten)]
    pub log: Log,
}

/// Lets `PHALANX_SOME_FLAG` stand in for `--some-flag`.
fn from_environment(flag: Arg) -> Arg {
    let Some(long) = flag.get_long() else { return flag };
    let variable = format!("PHALANX_{}", long.to_uppercase().replace('-', "_"));
    let flag = flag.env(variable).hide_env_values(true);
    match flag.get_action() {
        ArgAction::SetTrue => flag.value_parser(BoolishValueParser::new()),
        _ => flag,
    }
}
