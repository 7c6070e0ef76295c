//! A file as it goes over HTTP: compressed once, and only if somebody asks for it.
//!
//! Gzip takes milliseconds, and is made for the first request. Brotli at its best takes seconds, so it is made in the
//! background and goes to those who come later.

use std::{
    collections::VecDeque,
    io::Write,
    sync::{
        Arc, LazyLock, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread,
};

use brotli::enc::BrotliEncoderParams;
use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use phalanx_core::Print;
use phalanx_netcode::Digest;
use tokio::sync::OnceCell;

use crate::{blocking, lock};

/// Larger files go as they are. Compressing one would keep a core busy for minutes.
pub(crate) const MAX_COMPRESSED_BYTES: usize = 16 << 20;

/// The uploads that stay in memory with their gzip, by the sum of their sizes. Others are read again.
const MAX_UPLOAD_BYTES: usize = 2 * MAX_COMPRESSED_BYTES;

/// Likewise by their number, as each request looks through them.
const MAX_UPLOADS: usize = 256;

/// The one thread that makes brotli, so that it never takes more than a core from the rooms.
static BROTLI: LazyLock<mpsc::Sender<Arc<Resource>>> = LazyLock::new(|| {
    let (queue, resources) = mpsc::channel::<Arc<Resource>>();
    // Without the thread, gzip goes on serving.
    _ = thread::Builder::new().name("brotli".into()).spawn(move || resources.iter().for_each(|next| next.brotli()));
    queue
});

#[derive(Debug)]
pub(crate) struct Resource {
    pub bytes: Bytes,
    tag: OnceLock<String>,
    gzip: OnceCell<Option<Bytes>>,
    brotli: OnceLock<Bytes>,
    /// Whether brotli is still to be asked for.
    wants_brotli: AtomicBool,
}

/// Whether an `Accept-Encoding` header allows a coding.
fn accepts(header: &str, coding: &str) -> bool {
    let allows = |name: &str| {
        let mut items = header.split(',').map(|item| item.split_once(';').unwrap_or((item, "")));
        let (_, weight) = items.find(|(coding, _)| coding.trim().eq_ignore_ascii_case(name))?;
        Some(weight.split_once('=').is_none_or(|(_, weight)| weight.trim().parse() != Ok(0.0)))
    };
    allows(coding).or_else(|| allows("*")).unwrap_or(false)
}

impl Resource {
    pub fn new(bytes: Bytes) -> Arc<Self> {
        let (tag, gzip, brotli) = Default::default();
        Arc::new(Self { bytes, tag, gzip, brotli, wants_brotli: true.into() })
    }

    /// The value of its `ETag` header. It is a weak one, as all codings share it.
    pub fn tag(&self) -> &str {
        self.tag.get_or_init(|| format!("W/\"{}\"", Print::of(&self.bytes)))
    }

    /// The smallest body at hand that a request's `Accept-Encoding` allows, and the name of its coding.
    pub async fn encoded(self: &Arc<Self>, accepted: &str) -> (Option<&'static str>, Bytes) {
        let worthwhile = self.bytes.len() <= MAX_COMPRESSED_BYTES;
        if worthwhile && accepts(accepted, "br") {
            if let Some(body) = self.brotli.get() {
                return (Some("br"), body.clone());
            } else if self.wants_brotli.swap(false, Relaxed) {
                _ = BROTLI.send(self.clone());
            }
        }
        if worthwhile
            && accepts(accepted, "gzip")
            && let Some(body) = self.gzip.get_or_init(|| gzip(self.bytes.clone())).await
        {
            return (Some("gzip"), body.clone());
        }
        (None, self.bytes.clone())
    }

    /// Whether no response holds it.
    fn is_idle(self: &Arc<Self>) -> bool {
        let mut bodies = self.gzip.get().into_iter().flatten().chain([&self.bytes]);
        Arc::strong_count(self) == 1 && bodies.all(|body| body.is_empty() || body.is_unique())
    }

    fn brotli(&self) {
        let (best, mut body) = (BrotliEncoderParams { size_hint: self.bytes.len(), ..Default::default() }, Vec::new());
        if brotli::BrotliCompress(&mut &self.bytes[..], &mut body, &best).is_ok() && body.len() < self.bytes.len() {
            _ = self.brotli.set(body.into());
        }
    }
}

/// The latest modules and packs of clients that were asked for.
#[derive(Default)]
pub(crate) struct Uploads(Mutex<VecDeque<(Digest, Arc<Resource>)>>);

impl Uploads {
    pub fn get(&self, digest: Digest) -> Option<Arc<Resource>> {
        let kept = lock(&self.0);
        kept.iter().find(|upload| upload.0 == digest).map(|upload| upload.1.clone())
    }

    /// Keeps an upload, unless those that are being sent leave no room: slow readers must not hold more in memory.
    /// It gets gzip only, so that strangers cannot keep the relay compressing.
    pub fn add(&self, digest: Digest, bytes: Bytes) -> Option<Arc<Resource>> {
        let mut kept = lock(&self.0);
        if let Some((_, upload)) = kept.iter().find(|upload| upload.0 == digest) {
            return Some(upload.clone());
        }
        while kept.len() >= MAX_UPLOADS
            || kept.iter().map(|kept| kept.1.bytes.len()).sum::<usize>() + bytes.len() > MAX_UPLOAD_BYTES
        {
            let idle = kept.iter().position(|(_, upload)| upload.is_idle())?;
            kept.remove(idle);
        }
        let upload = Resource::new(bytes);
        upload.wants_brotli.store(false, Relaxed);
        kept.push_back((digest, upload.clone()));
        Some(upload)
    }
}

/// None if it would be no smaller.
async fn gzip(bytes: Bytes) -> Option<Bytes> {
    let len = bytes.len();
    let compress = move || {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&bytes).and_then(|()| encoder.finish())
    };
    blocking(compress).await.ok().filter(|body| body.len() < len).map(Bytes::from)
}

#[cfg(test)]
mod tests {
    use super::accepts;

    #[test]
    fn a_coding_is_used_only_if_the_header_allows_it() {
        for header in ["br", "gzip, deflate, br, zstd", "gzip;q=1.0, BR ; q=0.5", "*", "gzip;q=0, *"] {
            assert!(accepts(header, "br"), "{header}");
        }
        for header in ["", "gzip", "brotli", "br;q=0", "*, br; q=0.000", "*;q=0", ";,="] {
            assert!(!accepts(header, "br"), "{header}");
        }
    }
}
