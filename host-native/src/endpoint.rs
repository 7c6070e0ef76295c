//! A relay's address, and a stream of bytes to it.

use std::{
    io::{self, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    str::FromStr,
    time::Duration,
};

use tungstenite::http::Uri;

#[cfg(feature = "tls")]
use crate::tls::Tls;

/// Where a relay is, parsed from `ws://HOST[:PORT][/PATH]` or `wss://…`. It serves HTTP there too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    secure: bool,
    authority: String,
    host: String,
    port: u16,
    prefix: String,
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(address: &str) -> Result<Self, String> {
        let expected = || {
            format!("expected a relay's address such as ws://127.0.0.1:7070 or wss://example.com, found {address:?}")
        };
        let uri: Uri = address.parse().map_err(|_| expected())?;
        let (secure, usual_port) = match uri.scheme_str() {
            Some("ws") => (false, 80),
            Some("wss") if cfg!(feature = "tls") => (true, 443),
            Some("wss") => return Err("wss:// needs the feature `tls` of phalanx-host-native".into()),
            _ => return Err(expected()),
        };
        let plain = address.is_ascii() && !address.contains(['@', '?', '#']);
        let authority =
            uri.authority().filter(|authority| plain && !authority.host().is_empty()).ok_or_else(expected)?;
        let port = if authority.as_str() == authority.host() { Some(usual_port) } else { authority.port_u16() };
        Ok(Self {
            secure,
            authority: authority.as_str().into(),
            host: authority.host().trim_matches(['[', ']']).into(),
            port: port.ok_or_else(expected)?,
            prefix: uri.path().trim_end_matches('/').into(),
        })
    }
}

impl Endpoint {
    /// The host and any port, as a request's `Host` header has them.
    pub fn authority(&self) -> &str {
        &self.authority
    }

    /// The path under which a proxy has put the relay, with no slash at its end. It is usually empty.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// A blocking stream to the relay, for HTTP. Connecting, and then each read and write, may take `timeout`.
    /// For `wss://` the certificate must lead to one of the system's roots, or to one in `SSL_CERT_FILE` if that is set.
    pub fn connect(&self, timeout: Duration) -> io::Result<impl Read + Write + use<>> {
        self.wrap(self.dial(timeout)?)
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.secure
    }

    pub(crate) fn dial(&self, timeout: Duration) -> io::Result<TcpStream> {
        let mut connected = Err(io::Error::other("the name has no address"));
        for address in (&*self.host, self.port).to_socket_addrs()? {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, timeout));
        }
        let stream = connected?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        Ok(stream)
    }

    /// Puts TLS round a blocking stream, if the address asks for it.
    pub(crate) fn wrap<T: Read + Write>(&self, tcp: T) -> io::Result<Stream<T>> {
        #[cfg(feature = "tls")]
        if self.secure {
            return Ok(Stream::Tls(Box::new(Tls::connect(&self.host, tcp)?)));
        }
        Ok(Stream::Plain(tcp))
    }
}

pub(crate) enum Stream<T> {
    Plain(T),
    #[cfg(feature = "tls")]
    Tls(Box<Tls<T>>),
}

impl<T> Stream<T> {
    pub fn tcp(&mut self) -> &mut T {
        match self {
            Self::Plain(tcp) => tcp,
            #[cfg(feature = "tls")]
            Self::Tls(tls) => &mut tls.inner,
        }
    }
}

impl<T: Read> Read for Stream<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(tcp) => tcp.read(buffer),
            #[cfg(feature = "tls")]
            Self::Tls(tls) => tls.read(buffer),
        }
    }
}

impl<T: Write> Write for Stream<T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(tcp) => tcp.write(bytes),
            #[cfg(feature = "tls")]
            Self::Tls(tls) => tls.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(tcp) => tcp.flush(),
            #[cfg(feature = "tls")]
            Self::Tls(tls) => tls.flush(),
        }
    }
}

#[cfg(all(test, feature = "tls"))]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_its_host_port_and_prefix() {
        for (address, secure, host, port, prefix) in [
            ("ws://example.com", false, "example.com", 80, ""),
            ("wss://example.com/", true, "example.com", 443, ""),
            ("wss://[::1]:7070/games/eu/", true, "::1", 7070, "/games/eu"),
        ] {
            let parsed: Endpoint = address.parse().unwrap();
            assert_eq!((parsed.secure, &*parsed.host, parsed.port, parsed.prefix()), (secure, host, port, prefix));
        }
        for address in ["", "example.com", "ws://", "ws://:80", "ws://a:70000", "ws://a:b@c", "ws://a?b", "ws://a/b c"]
        {
            assert!(address.parse::<Endpoint>().is_err(), "{address}");
        }
    }
}
