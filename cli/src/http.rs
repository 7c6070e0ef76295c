//! Getting a file from a relay.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpStream, ToSocketAddrs},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};

/// How long connecting may take, and how long the relay may then be silent.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Bytes in the head of a response, and its number of headers. A relay sends five short ones, and a proxy adds a few.
const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 64;

/// Bytes in a body. It is held in memory, as every tool holds a match file.
const MAX_BODY_BYTES: u64 = 4 << 30;

/// A relay's HTTP side.
pub struct Remote {
    address: String,
    host: String,
    /// The path under which a proxy has put the relay.
    prefix: String,
    password: Option<String>,
}

/// Text as part of a path, query or header.
pub fn encode(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, NON_ALPHANUMERIC)
}

impl Remote {
    /// The relay at an address such as `ws://127.0.0.1:7070`, with the password of the room that will be asked about.
    pub fn new(address: &str, password: Option<&str>) -> Result<Self> {
        let rest = address.strip_prefix("ws://").or(address.strip_prefix("http://")).unwrap_or_default();
        let (host, prefix) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        ensure!(
            !host.is_empty() && rest.bytes().all(|byte| byte.is_ascii_graphic()),
            "expected a relay's address such as ws://127.0.0.1:7070, found {address:?}"
        );
        let (prefix, password) = (prefix.trim_end_matches('/').into(), password.map(|text| encode(text).to_string()));
        Ok(Self { address: address.into(), host: host.into(), prefix, password })
    }

    /// What the relay serves at `/path`; none if it has no such thing.
    pub fn get(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.request(path).and_then(response).with_context(|| format!("cannot get /{path} from {}", self.address))
    }

    fn request(&self, path: &str) -> Result<TcpStream> {
        let Self { host, prefix, .. } = self;
        let has_port = host.rsplit(']').next().is_some_and(|end| end.contains(':'));
        let mut connected = Err(io::Error::other("the name has no address"));
        for address in (if has_port { host.clone() } else { format!("{host}:80") }).to_socket_addrs()? {
            connected = connected.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
        }
        let mut stream = connected?;
        stream.set_read_timeout(Some(TIMEOUT))?;
        let password = self.password.as_ref().map(|text| format!("Phalanx-Password: {text}\r\n")).unwrap_or_default();
        // Version 1.0, so that no proxy answers in chunks.
        stream.write_all(format!("GET {prefix}/{path} HTTP/1.0\r\nHost: {host}\r\n{password}\r\n").as_bytes())?;
        Ok(stream)
    }
}

fn response(stream: impl Read) -> Result<Option<Vec<u8>>> {
    let (mut input, mut head) = (BufReader::new(stream).take(MAX_HEAD_BYTES), Vec::new());
    while !head.ends_with(b"\r\n\r\n") && input.read_until(b'\n', &mut head)? > 0 {}
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut parsed = httparse::Response::new(&mut headers);
    ensure!(parsed.parse(&head).is_ok_and(|status| status.is_complete()), "it is no relay: its answer is not HTTP");
    match parsed.code.unwrap_or_default() {
        200 => {}
        404 => return Ok(None),
        code => bail!("it answers with the status {code}"),
    }
    let stated = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    let stated = stated.and_then(|header| std::str::from_utf8(header.value).ok()?.parse::<u64>().ok());
    let too_large = || format!("it is larger than {MAX_BODY_BYTES} bytes");
    ensure!(stated.is_none_or(|stated| stated <= MAX_BODY_BYTES), too_large());
    let mut body = Vec::new();
    input.set_limit(stated.unwrap_or(MAX_BODY_BYTES + 1));
    let len = input.read_to_end(&mut body)? as u64;
    ensure!(len <= MAX_BODY_BYTES, too_large());
    ensure!(stated.is_none_or(|stated| stated == len), "the connection closed after {len} bytes");
    Ok(Some(body))
}
