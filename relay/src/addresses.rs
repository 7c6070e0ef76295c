//! Where a client is, and how much of the relay each address has taken.

use std::{
    collections::HashMap,
    net::{IpAddr, Ipv6Addr, SocketAddr},
    sync::{Arc, Mutex},
    time::Duration,
};

use hyper::HeaderMap;
use ipnet::IpNet;
use tokio::time::Instant;

use crate::{
    Limits,
    limits::{REFUSALS, REFUSALS_PER_ADDRESS},
    lock,
    metrics::Metrics,
};

pub(crate) const FORWARDED_FOR: &str = "x-forwarded-for";

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

/// What the rooms of an address that has used up its bytes are told.
pub(crate) const STORED_TOO_MUCH: &str = "the rooms of this one's address have stored too much in the last hour";

/// What is held for a while, and counted in all and for each address.
#[derive(Clone, Copy)]
pub(crate) enum Held {
    Connection,
    /// A connection that is over a limit, and only there to be told so.
    Refusal,
    Room,
    Referee,
}

/// What an address may do so often a minute, or an hour.
#[derive(Clone, Copy)]
pub(crate) enum Rationed {
    Passwords,
    StoreRequests,
    StoredBytes,
}

/// Which counts a [`Place`] is in. A proxy's connection is only in the total, and each request on it only in the count
/// of its forwarded address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Both,
    Total,
    Address,
}

/// The limit that something is over, and what to tell its client.
#[derive(Clone, Debug)]
pub(crate) struct Over {
    pub limit: &'static str,
    pub reason: String,
}

pub(crate) struct Addresses {
    limits: Limits,
    metrics: Arc<Metrics>,
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    total: [usize; 4],
    each: HashMap<IpAddr, Record>,
}

#[derive(Default)]
struct Record {
    held: [usize; 4],
    /// When each ration will be whole again.
    rested: [Option<Instant>; 3],
}

/// A connection's or a room's place within the limits. Dropping it gives that back.
pub(crate) struct Place {
    addresses: Arc<Addresses>,
    what: Held,
    address: IpAddr,
    scope: Scope,
}

pub(crate) fn is_within(networks: &[IpNet], address: IpAddr) -> bool {
    networks.iter().any(|network| network.contains(&address))
}

/// The client behind `peer`. Each proxy adds whom it heard from, so all to the left of a stranger may be lies.
pub(crate) fn forwarded(proxies: &[IpNet], peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    let hops = headers.get_all(FORWARDED_FOR).iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    let mut client = peer;
    for hop in hops.rev() {
        let hop = str::from_utf8(hop).unwrap_or_default().trim();
        match hop.parse().or_else(|_| hop.parse().map(|socket: SocketAddr| socket.ip())) {
            Ok(address) if is_within(proxies, client) => client = IpAddr::to_canonical(&address),
            _ => break,
        }
    }
    client
}

/// One household or machine has a whole /64.
fn group(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address @ IpAddr::V4(_) => address,
    }
}

impl Addresses {
    pub fn new(limits: Limits, metrics: Arc<Metrics>) -> Self {
        Self { limits, metrics, counts: Mutex::default() }
    }

    pub fn take(self: &Arc<Self>, what: Held, address: IpAddr, scope: Scope) -> Result<Place, Over> {
        let Limits { connections, connections_per_address, rooms, rooms_per_address, .. } = self.limits;
        let (name, total, name_for_each, each) = match what {
            Held::Connection => ("connections", connections, "connections_per_address", connections_per_address),
            Held::Refusal => ("refusals", REFUSALS, "refusals", REFUSALS_PER_ADDRESS),
            Held::Room => ("rooms", rooms, "rooms_per_address", rooms_per_address),
            Held::Referee => ("referees", usize::MAX, "referees_per_address", self.limits.referees_per_address),
        };
        let (address, index, mut counts) = (group(address), what as usize, lock(&self.counts));
        if scope != Scope::Total && counts.each.get(&address).is_some_and(|record| record.held[index] >= each) {
            let reason = format!("your address has {each} {name} on this relay, which is the limit");
            return Err(Over { limit: name_for_each, reason });
        } else if scope != Scope::Address && counts.total[index] >= total {
            return Err(Over { limit: name, reason: format!("the relay has {total} {name}, which is its limit") });
        }
        counts.total[index] += usize::from(scope != Scope::Address);
        counts.each.entry(address).or_default().held[index] += usize::from(scope != Scope::Total);
        self.show(&counts);
        Ok(Place { addresses: self.clone(), what, address, scope })
    }

    fn show(&self, Counts { total, .. }: &Counts) {
        self.metrics.connections.set((total[Held::Connection as usize] + total[Held::Refusal as usize]) as i64);
        self.metrics.rooms.set(total[Held::Room as usize] as i64);
    }

    /// How long an address takes to earn so many more, and to earn the whole ration.
    fn price(&self, what: Rationed, count: u64) -> (Duration, Duration) {
        let (ration, period) = match what {
            Rationed::Passwords => (self.limits.password_attempts.into(), MINUTE),
            Rationed::StoreRequests => (self.limits.store_requests.into(), MINUTE),
            Rationed::StoredBytes => (self.limits.stored_bytes_per_address, HOUR),
        };
        let nanos = period.as_nanos() * u128::from(count) / u128::from(ration);
        (Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX)), period)
    }

    /// Whether an address has any of a ration left.
    pub fn has(&self, address: IpAddr, what: Rationed) -> bool {
        let rested = lock(&self.counts).each.get(&group(address)).and_then(|record| record.rested[what as usize]);
        let (price, period) = self.price(what, 1);
        rested.is_none_or(|rested| rested + price <= Instant::now() + period)
    }

    /// Takes one from a ration, even if none is left: guesses that were made all at once are paid for afterwards.
    pub fn charge(&self, address: IpAddr, what: Rationed) {
        self.charge_many(address, what, 1);
    }

    pub fn charge_many(&self, address: IpAddr, what: Rationed, count: u64) {
        let (now, mut counts) = (Instant::now(), lock(&self.counts));
        let rested = &mut counts.each.entry(group(address)).or_default().rested[what as usize];
        *rested = Some(rested.map_or(now, |rested| rested.max(now)) + self.price(what, count).0);
    }

    /// Like [`has`](Self::has), and a no is counted as a refusal.
    pub fn allow(&self, address: IpAddr, what: Rationed) -> Result<(), Over> {
        if self.has(address, what) {
            return Ok(());
        }
        let (limit, reason) = match what {
            Rationed::Passwords => ("password_attempts", "too many wrong passwords came from your address"),
            Rationed::StoreRequests => ("store_requests", "your address has asked for too many stored files"),
            Rationed::StoredBytes => ("stored_bytes_per_address", STORED_TOO_MUCH),
        };
        self.metrics.refused(limit, address);
        Err(Over { limit, reason: format!("{reason}; wait a minute") })
    }

    /// Takes one from a ration, if any is left.
    pub fn spend(&self, address: IpAddr, what: Rationed) -> Result<(), Over> {
        self.allow(address, what).map(|()| self.charge(address, what))
    }

    /// Forgets the addresses that hold nothing and owe nothing.
    pub fn tidy(&self) {
        let (now, each) = (Instant::now(), &mut lock(&self.counts).each);
        each.retain(|_, record| record.held != [0; 4] || record.rested.iter().flatten().any(|&rested| rested > now));
        each.shrink_to(4 * each.len());
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let (index, mut counts) = (self.what as usize, lock(&self.addresses.counts));
        counts.total[index] -= usize::from(self.scope != Scope::Address);
        if let Some(record) = counts.each.get_mut(&self.address) {
            record.held[index] -= usize::from(self.scope != Scope::Total);
        }
        self.addresses.show(&counts);
    }
}
