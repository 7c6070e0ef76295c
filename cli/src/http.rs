//! Getting a file from a relay.

use std::{
    io::{BufRead, BufReader, Read, Write},
    time::Duration,
};

use anyhow::{Context, Error, Result, bail, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use phalanx_host_native::Endpoint;

use crate::output::plain;

/// How long connecting may take, and how long the relay may then be silent.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Bytes in the head of a response, and its number of headers. A relay sends five short ones, and a proxy adds a few.
const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 64;

/// Bytes in a body. It is held in memory, as every tool holds a match file.
const MAX_BODY_BYTES: u64 = 4 << 30;

/// Bytes of a refusal's text that are shown. A relay gives one sentence.
const MAX_REFUSAL_BYTES: u64 = 512;

/// What is encoded. A load balancer compares `?room=NAME` as it is written, so nothing is encoded without need.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A relay's HTTP side.
pub struct Remote {
    address: String,
    endpoint: Endpoint,
    /// Whole lines for the head of each request.
    headers: String,
}

/// Text as part of a path, query or header.
pub fn encode(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}

impl Remote {
    /// The relay at an address such as `ws://127.0.0.1:7070`, `wss://example.com` or `https://example.com`.
    pub fn new(address: &str) -> Result<Self> {
        let web = address.strip_prefix("http").filter(|rest| rest.starts_with("://") || rest.starts_with("s://"));
        let endpoint = web.map_or(address.into(), |rest| format!("ws{rest}")).parse().map_err(Error::msg::<String>)?;
        Ok(Self { address: address.into(), endpoint, headers: String::new() })
    }

    /// Sends one of a private room's secrets with each request, if there is one.
    pub fn with_secret(mut self, header: &str, secret: Option<&str>) -> Self {
        self.headers.extend(secret.map(|secret| format!("{header}: {}\r\n", encode(secret))));
        self
    }

    /// What the relay serves at `/path`; none if it has no such thing.
    pub fn get(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.request(path).and_then(response).with_context(|| format!("cannot get /{path} from {}", self.address))
    }

    fn request(&self, path: &str) -> Result<impl Read + use<>> {
        let (host, prefix, headers) = (self.endpoint.authority(), self.endpoint.prefix(), &self.headers);
        let mut stream = self.endpoint.connect(TIMEOUT)?;
        // Version 1.0, so that no proxy answers in chunks.
        stream.write_all(format!("GET {prefix}/{path} HTTP/1.0\r\nHost: {host}\r\n{headers}\r\n").as_bytes())?;
        stream.flush()?;
        Ok(stream)
    }
}

fn response(stream: impl Read) -> Result<Option<Vec<u8>>> {
    let (mut input, mut head) = (BufReader::new(stream).take(MAX_HEAD_BYTES), Vec::new());
    while !head.ends_with(b"\r\n\r\n") && input.read_until(b'\n', &mut head)? > 0 {}
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut parsed = httparse::Response::new(&mut headers);
    ensure!(
        parsed.parse(&head).is_ok_and(|status| status.is_complete()),
        "it is no relay, or its address begins with wss://: its answer is not HTTP"
    );
    let header = |name: &str| {
        let found = parsed.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.and_then(|header| str::from_utf8(header.value).ok())
    };
    let stated = header("content-length").and_then(|len| len.parse::<u64>().ok());
    match parsed.code.unwrap_or_default() {
        200 => {}
        404 => return Ok(None),
        code if header("content-type").is_some_and(|kind| kind.starts_with("text/plain")) => {
            let mut text = Vec::new();
            input.set_limit(stated.unwrap_or(u64::MAX).min(MAX_REFUSAL_BYTES));
            // If the rest does not come, the start still says something.
            _ = input.read_to_end(&mut text);
            bail!("it answers with the status {code}: {}", plain(String::from_utf8_lossy(&text).trim()))
        }
        code => bail!("it answers with the status {code}"),
    }
    let too_large = || format!("it is larger than {MAX_BODY_BYTES} bytes");
    ensure!(stated.is_none_or(|stated| stated <= MAX_BODY_BYTES), too_large());
    let mut body = Vec::new();
    input.set_limit(stated.unwrap_or(MAX_BODY_BYTES + 1));
    let len = input.read_to_end(&mut body)? as u64;
    ensure!(len <= MAX_BODY_BYTES, too_large());
    ensure!(stated.is_none_or(|stated| stated == len), "the connection closed after {len} bytes");
    Ok(Some(body))
}
