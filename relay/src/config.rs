//! How a relay is set up.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use hyper::Uri;
use ipnet::IpNet;
use phalanx_core::{Fault, SeatOption, Setup};
use phalanx_netcode::{Digest, GameId, Referees};

use crate::{Error, Limits, Tickets, Tls, limits::ADMIN_TOKEN_BYTES};

/// How a relay is set up. The default is plain HTTP with no tickets, referees or admin API.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// What it allows.
    pub limits: Limits,
    /// The origins whose pages may use the relay, each as `https://HOST[:PORT]`, or `*` for all. Its own pages always
    /// may, and so may clients that are no browsers.
    pub origins: Vec<String>,
    /// The proxies whose `X-Forwarded-For` is believed.
    pub proxies: Vec<IpNet>,
    /// Who may read `/metrics` without the admin token. By default only this machine may.
    pub metrics_from: Vec<IpNet>,
    /// With this, the relay speaks only `https` and `wss`.
    pub tls: Option<Tls>,
    /// How join tickets are checked, if it takes any.
    pub tickets: Option<Tickets>,
    /// The admin API, if it has one.
    pub admin: Option<Admin>,
    /// What starts a referee for each room, if rooms are to have one.
    pub referees: Option<Arc<dyn Referees>>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            origins: Vec::new(),
            proxies: Vec::new(),
            metrics_from: vec![
                IpNet::new_assert(Ipv4Addr::new(127, 0, 0, 0).into(), 8),
                IpNet::new_assert(Ipv6Addr::LOCALHOST.into(), 128),
            ],
            tls: None,
            tickets: None,
            admin: None,
            referees: None,
        }
    }
}

impl Config {
    /// Says what is wrong with it, if anything.
    pub fn check(&self) -> Result<(), Error> {
        let is_origin = |text: &str| {
            let uri = text.parse::<Uri>().ok();
            let parts = uri.as_ref().and_then(|uri| uri.scheme_str().zip(uri.authority()));
            parts.is_some_and(|(scheme, host)| text.eq_ignore_ascii_case(&format!("{scheme}://{host}")))
                && !text.contains(['*', '@'])
        };
        match self.origins.iter().find(|origin| *origin != "*" && !is_origin(origin)) {
            Some(origin) => Err(format!("an origin is like https://example.com, with no path, or *; not {origin:?}")),
            None => self.limits.check(),
        }
        .map_err(Error::Config)
    }
}

type Describe = dyn Fn(&[u8], &[(String, Vec<u8>)], &Setup) -> Result<(GameId, Vec<SeatOption>), Fault> + Send + Sync;

/// The admin API. A request shows its token as `Authorization: Bearer TOKEN`.
///
/// | Route | Does |
/// |---|---|
/// | `GET /admin/rooms` | lists the live and the booked rooms |
/// | `PUT`, `GET`, `DELETE /admin/rooms/NAME` | books a room, shows it, closes it for good |
/// | `DELETE /admin/rooms/NAME/seats/N` | removes a seat's player |
/// | `GET /admin/rooms/NAME/results` | gives the results of its matches |
/// | `GET /admin/rooms/NAME/matches/ID.phx` | gives a match's journal |
/// | `POST /admin/rooms/NAME/packs` | keeps a pack for a booking to name |
#[derive(Clone)]
pub struct Admin {
    pub(crate) token: Digest,
    pub(crate) describe: Arc<Describe>,
}

impl Admin {
    /// The relay has no game code, so `describe` is asked about each booking. Given a module, the names and bytes of
    /// the packs, and a setup, it says which game that is and what its seats may choose, or why it will not do.
    /// It may block. `phalanx_host_native::WasmReferees::examine` does that under wasmtime.
    pub fn new(
        token: &str,
        describe: impl Fn(&[u8], &[(String, Vec<u8>)], &Setup) -> Result<(GameId, Vec<SeatOption>), Fault>
        + Send
        + Sync
        + 'static,
    ) -> Result<Self, Error> {
        if token.len() < ADMIN_TOKEN_BYTES || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let reason = format!("the admin token must be at least {ADMIN_TOKEN_BYTES} visible ASCII characters");
            return Err(Error::Config(reason));
        }
        Ok(Self { token: Digest::of(token.as_bytes()), describe: Arc::new(describe) })
    }
}
