//! Join tickets: JSON Web Tokens by which a studio's own servers say who may be in which room.

use std::{net::IpAddr, sync::Arc};

use jsonwebtoken::{Algorithm, DecodingKey, Validation, errors::ErrorKind};
use phalanx_core::Seat;
use phalanx_netcode::{
    Denial, DenialKind, Doorman, Pass,
    limits::{MAX_TICKET_BYTES, check_name},
};
use serde::Deserialize;

use crate::{
    Error, Shared,
    addresses::Rationed,
    limits::{TICKET_LEEWAY, TICKET_SECRET_BYTES},
};

/// Bytes in a point of the curve P-256, the only one of ES256.
const P256_BYTES: usize = 65;

/// How join tickets are checked. The key decides the algorithm; a ticket's own header does not.
///
/// A ticket must have the claims `sub` (the account), `room` and `exp`. It may have `seat`, `name` and `observe`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Tickets {
    /// Whether nobody gets in without one. Every room is then private.
    pub required: bool,
    /// What the claim `aud` must name. Without this, a ticket that names an audience is refused.
    pub audience: Option<String>,
    /// What the claim `iss` must be.
    pub issuer: Option<String>,
    key: DecodingKey,
    algorithm: Algorithm,
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    room: String,
    seat: Option<u16>,
    name: Option<String>,
    #[serde(default)]
    observe: bool,
}

impl Tickets {
    /// Tickets that are signed with HS256 and this secret.
    pub fn with_secret(secret: &[u8]) -> Result<Self, Error> {
        let key = DecodingKey::from_secret(secret).ok().filter(|_| secret.len() >= TICKET_SECRET_BYTES);
        if secret.starts_with(b"-----BEGIN") {
            return Err(Error::config("the secret for tickets is a key in PEM; give it as a public key"));
        }
        let key =
            key.ok_or(Error::Config(format!("the secret for tickets must have at least {TICKET_SECRET_BYTES} bytes")))?;
        Ok(Self::new(key, Algorithm::HS256))
    }

    /// Tickets that are signed with EdDSA, ES256 or RS256, whichever this public key in PEM is for.
    pub fn with_public_key(pem: &[u8]) -> Result<Self, Error> {
        let is_p256 = |key: &DecodingKey| key.try_get_as_bytes().is_ok_and(|point| point.len() == P256_BYTES);
        let ed = || Some(Self::new(DecodingKey::from_ed_pem(pem).ok()?, Algorithm::EdDSA));
        let ec = || Some(Self::new(DecodingKey::from_ec_pem(pem).ok().filter(is_p256)?, Algorithm::ES256));
        let rsa = || Some(Self::new(DecodingKey::from_rsa_pem(pem).ok()?, Algorithm::RS256));
        let public = String::from_utf8_lossy(pem).contains("PUBLIC KEY-----");
        let tickets = ed().or_else(ec).or_else(rsa).filter(|_| public);
        tickets.ok_or(Error::config("the key for tickets must be a public key in PEM: Ed25519, P-256 or RSA"))
    }

    fn new(key: DecodingKey, algorithm: Algorithm) -> Self {
        Self { required: false, audience: None, issuer: None, key, algorithm }
    }

    /// The room that a ticket is for and what it allows there, or else what is wrong with it. That never quotes it.
    pub(crate) fn read(&self, ticket: &str) -> Result<(String, Pass), String> {
        if ticket.len() > MAX_TICKET_BYTES {
            return Err(format!("a ticket has at most {MAX_TICKET_BYTES} bytes"));
        }
        let mut rules = Validation::new(self.algorithm);
        (rules.leeway, rules.validate_nbf) = (TICKET_LEEWAY, true);
        if let Some(audience) = &self.audience {
            rules.set_audience(&[audience]);
            rules.required_spec_claims.insert("aud".into());
        }
        if let Some(issuer) = &self.issuer {
            rules.set_issuer(&[issuer]);
            rules.required_spec_claims.insert("iss".into());
        }
        let decoded = jsonwebtoken::decode(ticket, &self.key, &rules).map_err(|error| match error.kind() {
            ErrorKind::ExpiredSignature => "the ticket has expired".into(),
            ErrorKind::ImmatureSignature => "the ticket is not valid yet".into(),
            ErrorKind::InvalidAudience => "the ticket is for another audience".into(),
            ErrorKind::InvalidIssuer => "the ticket is from another issuer".into(),
            ErrorKind::MissingRequiredClaim(claim) => format!("the ticket lacks the claim {claim}"),
            ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm => {
                "the ticket is not signed with this relay's key".into()
            }
            _ => "the ticket is malformed, or lacks the claim sub or room".to_owned(),
        })?;
        let Claims { sub, room, seat, name, observe } = decoded.claims;
        let named = |what: &str, name: &str| {
            check_name(what, name).map_err(|_| format!("{what} is empty, too long, or holds control characters"))
        };
        named("the ticket's account", &sub)?;
        name.iter().try_for_each(|name| named("the ticket's name", name))?;
        let mut pass = Pass::new(sub);
        (pass.seat, pass.name, pass.observe) = (seat.map(Seat), name, observe);
        Ok((room, pass))
    }
}

/// What a room asks about the client on one link.
pub(crate) struct Door {
    pub shared: Arc<Shared>,
    pub room: Arc<str>,
    pub address: IpAddr,
}

impl Doorman for Door {
    fn pass(&self, ticket: Option<&str>) -> Result<Option<Pass>, Denial> {
        let pass = match (&self.shared.config.tickets, ticket) {
            (Some(tickets), Some(ticket)) => tickets.read(ticket).and_then(|(room, pass)| {
                if room == *self.room { Ok(Some(pass)) } else { Err("the ticket is for another room".into()) }
            }),
            (Some(tickets), None) if tickets.required => Err("this relay lets nobody in without a ticket".into()),
            (None, Some(_)) => Err("this relay takes no tickets".into()),
            (_, None) => Ok(None),
        };
        pass.map_err(|reason: String| Denial::new(DenialKind::Ticket, reason))
    }

    fn may_try_password(&self) -> bool {
        self.shared.addresses.has(self.address, Rationed::Passwords)
    }
}
