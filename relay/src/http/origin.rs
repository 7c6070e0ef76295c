//! Which pages may use the relay.

use hyper::{
    HeaderMap,
    header::{self, HeaderValue},
};

use super::reply::{self, Reply, add};

pub(super) enum Origin {
    /// A page of the relay's own, or a client that is no browser.
    Own,
    Listed(HeaderValue),
    Foreign,
}

impl Origin {
    pub fn of(headers: &HeaderMap, listed: &[String]) -> Self {
        let Some(value) = headers.get(header::ORIGIN) else { return Self::Own };
        let origin = value.to_str().unwrap_or_default();
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
        // The scheme is not compared, as a proxy may have taken off the TLS.
        let own = origin.split_once("://").zip(host).map(|((scheme, _), host)| format!("{scheme}://{host}"));
        let is = |other: &String| without_usual_port(other).eq_ignore_ascii_case(without_usual_port(origin));
        if listed.iter().any(|listed| listed == "*" || is(listed)) {
            Self::Listed(value.clone())
        } else if own.as_ref().is_some_and(is) {
            Self::Own
        } else {
            Self::Foreign
        }
    }

    /// Lets a listed origin's page read a response.
    pub fn mark(self, response: &mut Reply) {
        if let Self::Listed(origin) = self {
            response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        }
        add(response, header::VARY, "origin");
    }
}

fn without_usual_port(origin: &str) -> &str {
    origin.strip_suffix(if origin.starts_with("https:") { ":443" } else { ":80" }).unwrap_or(origin)
}

/// The answer to a browser that asks what a page may send. The admin API is not for pages.
pub(super) fn preflight() -> Reply {
    let mut response = reply::empty();
    add(&mut response, header::ACCESS_CONTROL_ALLOW_METHODS, "GET, HEAD");
    add(&mut response, header::ACCESS_CONTROL_ALLOW_HEADERS, "phalanx-password, phalanx-token, phalanx-ticket");
    add(&mut response, header::ACCESS_CONTROL_MAX_AGE, "600");
    response
}
