//! Responses.

use std::{
    io::{self, Read},
    sync::Arc,
};

use bytes::Bytes;
use futures_util::stream;
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    HeaderMap, Response, StatusCode,
    body::Frame,
    header::{self, HeaderName, HeaderValue},
};
use serde_json::Value;

use crate::{Item, addresses::Over, blocking, resource::Resource};

pub(crate) type Reply = Response<UnsyncBoxBody<Bytes, io::Error>>;

pub(super) const TEXT: &str = "text/plain; charset=utf-8";
pub(super) const BINARY: &str = "application/octet-stream";

/// For what may depend on a password, or changes from moment to moment.
pub(super) const NO_STORE: &str = "no-store";

/// Bytes of a file that are read at a time. A download holds little more in memory.
const CHUNK_BYTES: u64 = 64 << 10;

/// Why a request is not served.
pub(super) struct Problem(pub StatusCode, pub String);

impl Problem {
    pub fn new(status: StatusCode, text: impl Into<String>) -> Self {
        Self(status, text.into())
    }

    pub fn not_found(text: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, text)
    }

    pub fn bad(text: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, text)
    }
}

impl From<Over> for Problem {
    fn from(Over { limit, reason }: Over) -> Self {
        Self(
            if limit == "connections" { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::TOO_MANY_REQUESTS },
            reason,
        )
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        let full = crate::store::is_full(&error);
        let status = if full { StatusCode::INSUFFICIENT_STORAGE } else { StatusCode::INTERNAL_SERVER_ERROR };
        Self(status, format!("the store failed: {}", error.kind()))
    }
}

pub(super) fn body(bytes: Bytes) -> UnsyncBoxBody<Bytes, io::Error> {
    Full::new(bytes).map_err(|never| match never {}).boxed_unsync()
}

pub(super) fn reply(status: StatusCode, media_type: &'static str, caching: &'static str, bytes: Bytes) -> Reply {
    let mut reply = Response::new(body(bytes));
    *reply.status_mut() = status;
    add(&mut reply, header::CONTENT_TYPE, media_type);
    add(&mut reply, header::CACHE_CONTROL, caching);
    add(&mut reply, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    reply
}

pub(super) fn add(reply: &mut Reply, name: HeaderName, value: &'static str) {
    reply.headers_mut().append(name, HeaderValue::from_static(value));
}

pub(super) fn json(status: StatusCode, value: &Value) -> Reply {
    reply(status, "application/json", NO_STORE, value.to_string().into())
}

pub(super) fn empty() -> Reply {
    reply(StatusCode::NO_CONTENT, TEXT, NO_STORE, Bytes::new())
}

/// A file that is in memory, compressed as far as the request allows, unless the asker has it already.
pub(super) async fn resource(
    file: &Arc<Resource>,
    media_type: &'static str,
    caching: &'static str,
    headers: &HeaderMap,
) -> Reply {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (status, (coding, body)) = if text(header::IF_NONE_MATCH).split(',').any(|tag| tag.trim() == file.tag()) {
        (StatusCode::NOT_MODIFIED, (None, Bytes::new()))
    } else {
        (StatusCode::OK, file.encoded(text(header::ACCEPT_ENCODING)).await)
    };
    let mut response = reply(status, media_type, caching, body);
    response.headers_mut().extend(file.tag().parse().ok().map(|tag| (header::ETAG, tag)));
    add(&mut response, header::VARY, "accept-encoding");
    coding.into_iter().for_each(|coding| add(&mut response, header::CONTENT_ENCODING, coding));
    response
}

/// A file of the store as it was when it was opened, read as fast as the asker takes it.
pub(super) fn download(
    (item, file): (Item, Box<dyn Read + Send>),
    media_type: &'static str,
    caching: &'static str,
) -> Reply {
    let chunks = stream::try_unfold((file, item.bytes), |(mut file, left)| async move {
        let read = move || {
            let mut chunk = vec![0; left.min(CHUNK_BYTES) as usize];
            file.read_exact(&mut chunk)?;
            let left = left - chunk.len() as u64;
            Ok(Some((Frame::data(Bytes::from(chunk)), (file, left))))
        };
        if left == 0 { Ok(None) } else { blocking(read).await }
    });
    let mut response = reply(StatusCode::OK, media_type, caching, Bytes::new());
    response.headers_mut().insert(header::CONTENT_LENGTH, item.bytes.into());
    response.map(|_| StreamBody::new(chunks).boxed_unsync())
}

pub(super) fn media_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("txt") => TEXT,
        Some("jpg" | "jpeg") => "image/jpeg",
        Some("gif") => "image/gif",
        Some("avif") => "image/avif",
        Some("ico") => "image/x-icon",
        Some("mp3") => "audio/mpeg",
        Some("ogg") => "audio/ogg",
        Some("wav") => "audio/wav",
        Some("woff2") => "font/woff2",
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("webp") => "image/webp",
        _ => BINARY,
    }
}
