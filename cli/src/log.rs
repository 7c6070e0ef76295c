//! The log, on standard error.

use clap::ValueEnum;
use phalanx_netcode::trace;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Log")]
pub struct Log {
    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t, ignore_case = true)]
    log_format: Format,
    /// The least that is logged
    #[arg(long, value_name = "LEVEL", value_enum, default_value_t, ignore_case = true)]
    log_level: Level,
    /// Log each wire message, decoded, without tokens, passwords and tickets
    #[arg(long)]
    trace: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Level {
    Off,
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

impl Log {
    /// The usual log, with the wire's messages or without.
    pub fn traced(trace: bool) -> Self {
        Self { trace, ..Self::default() }
    }

    pub fn start(self) {
        let level = match self.log_level {
            Level::Off => LevelFilter::OFF,
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        let wire = if self.trace { LevelFilter::TRACE } else { level };
        let lines = fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
        let lines = match self.log_format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        let filter = Targets::new().with_default(level).with_target(trace::TARGET, wire);
        tracing_subscriber::registry().with(lines).with(filter).init();
    }
}
