//! The HTTP request that turns a stream into a websocket.

use std::io::{self, Read, Write};

use tungstenite::{
    Error, HandshakeError,
    http::{Response, header},
};

use crate::Endpoint;

/// Bytes of a refusal's text that are shown. A relay gives one sentence.
const MAX_REFUSAL_BYTES: u64 = 512;

/// Asks for the websocket at `path`, blocking. It leaves every byte after the answer's head in the stream.
pub(crate) fn upgrade(stream: &mut (impl Read + Write), relay: &Endpoint, path: &str) -> Result<(), String> {
    let url = format!("ws://{}{}{path}", relay.authority(), relay.prefix());
    let error = match tungstenite::client(url, ByLine(stream)) {
        Ok(_) => return Ok(()),
        Err(HandshakeError::Interrupted(_)) => return Err("it does not answer".into()),
        Err(HandshakeError::Failure(error)) => error,
    };
    Err(match error {
        Error::Http(response) => refusal(&response, stream),
        error if relay.is_secure() => format!("it is no relay: {error}"),
        error => format!("it is no relay, or its address begins with wss://: {error}"),
    })
}

/// A relay explains itself in plain text. A proxy before it sends a page, of which only the status is of use.
fn refusal<T>(response: &Response<T>, body: impl Read) -> String {
    let (status, header) = (response.status(), |name| response.headers().get(name)?.to_str().ok());
    let is_text = header(header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/plain"));
    let len = header(header::CONTENT_LENGTH).and_then(|len| len.parse::<u64>().ok()).filter(|_| is_text);
    let mut text = Vec::new();
    // If the rest does not come, the start still says something.
    _ = body.take(len.unwrap_or(0).min(MAX_REFUSAL_BYTES)).read_to_end(&mut text);
    match String::from_utf8_lossy(&text).trim().replace(char::is_control, " ") {
        text if !text.is_empty() => format!("it refuses with {status}: {text}"),
        _ if status.is_server_error() => format!("it answers with {status}"),
        _ => format!("it is no relay: it answers with {status}"),
    }
}

/// A stream that gives at most a line at a time, since tungstenite would drop whatever it read past the head.
struct ByLine<'a, S>(&'a mut S);

impl<S: Read> Read for ByLine<'_, S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut len = 0;
        while len < buffer.len() && self.0.read(&mut buffer[len..=len])? == 1 {
            len += 1;
            // Not only a line feed, so that an answer that is not text is refused without waiting for one.
            if buffer[len - 1].is_ascii_control() && buffer[len - 1] != b'\r' {
                break;
            }
        }
        Ok(len)
    }
}

impl<S: Write> Write for ByLine<'_, S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
