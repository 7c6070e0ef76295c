//! Who may do what: origins, proxies, the admin token and tickets.

use std::{
    net::IpAddr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use phalanx_relay::{Config, IpNet, Tickets};

use crate::{files, secret};

#[derive(clap::Args)]
#[command(next_help_heading = "Access")]
pub struct Access {
    /// Let pages from this origin in, beside the relay's own, as https://HOST[:PORT] or *; may be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    origin: Vec<String>,
    /// Believe X-Forwarded-For from this address or network, as 10.0.0.0/8; may be repeated
    #[arg(long, value_name = "NET", value_delimiter = ',', value_parser = network)]
    proxy: Vec<IpNet>,
    /// Who may read /metrics without the admin token; may be repeated, or be `none`
    #[arg(long, value_name = "NET", value_delimiter = ',', value_parser = network_or_none,
        default_values = Config::default().metrics_from.iter().map(IpNet::to_string))]
    metrics_from: Vec<Readers>,
    /// Turn on the admin API, with the token in this file. PHALANX_ADMIN_TOKEN can hold the token instead
    #[arg(long, value_name = "FILE")]
    admin_token_file: Option<PathBuf>,

    /// Accept HS256 tickets, with the secret in this file. PHALANX_TICKET_SECRET can hold the secret instead
    #[arg(long, value_name = "FILE", help_heading = "Tickets")]
    ticket_secret_file: Option<PathBuf>,
    /// Accept EdDSA, ES256 or RS256 tickets, with the public key in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "Tickets")]
    ticket_key: Option<PathBuf>,
    /// Let nobody into any room without a ticket
    #[arg(long, help_heading = "Tickets")]
    require_tickets: bool,
    /// What a ticket's claim `aud` must be
    #[arg(long, value_name = "TEXT", help_heading = "Tickets")]
    ticket_audience: Option<String>,
    /// What a ticket's claim `iss` must be
    #[arg(long, value_name = "TEXT", help_heading = "Tickets")]
    ticket_issuer: Option<String>,
}

#[derive(Clone)]
struct Readers(Option<IpNet>);

fn network(text: &str) -> Result<IpNet, &'static str> {
    let text = text.trim();
    let parsed = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
    parsed.or(Err("expected an address or a network, such as 10.0.0.7, 10.0.0.0/8 or fd00::/8"))
}

fn network_or_none(text: &str) -> Result<Readers, &'static str> {
    (text.trim() != "none").then(|| network(text)).transpose().map(Readers)
}

impl Access {
    /// Sets all but the admin API.
    pub fn configure(&self, config: &mut Config) -> Result<()> {
        config.origins = self.origin.iter().map(|origin| origin.trim().into()).collect();
        config.proxies.clone_from(&self.proxy);
        config.metrics_from = self.metrics_from.iter().filter_map(|readers| readers.0).collect();
        config.tickets = self.tickets()?;
        Ok(())
    }

    pub fn admin_token(&self) -> Result<Option<String>> {
        secret::find(self.admin_token_file.as_deref(), secret::ADMIN_TOKEN).context("the admin token")
    }

    fn tickets(&self) -> Result<Option<Tickets>> {
        let secret = secret::find(self.ticket_secret_file.as_deref(), secret::TICKET_SECRET);
        let mut tickets = match (secret.context("the tickets' secret")?, &self.ticket_key) {
            (Some(secret), None) => Tickets::with_secret(secret.as_bytes())?,
            (None, Some(path)) => public_key(path)?,
            (Some(_), Some(_)) => bail!("tickets are checked with a secret or with --ticket-key, not with both"),
            (None, None) => {
                ensure!(
                    !self.require_tickets && self.ticket_audience.is_none() && self.ticket_issuer.is_none(),
                    "to check tickets, give --ticket-secret-file or --ticket-key, or set {}",
                    secret::TICKET_SECRET
                );
                return Ok(None);
            }
        };
        (tickets.required, tickets.audience, tickets.issuer) =
            (self.require_tickets, self.ticket_audience.clone(), self.ticket_issuer.clone());
        Ok(Some(tickets))
    }
}

fn public_key(path: &Path) -> Result<Tickets> {
    Tickets::with_public_key(&files::read_pem(path)?).with_context(|| path.display().to_string())
}
