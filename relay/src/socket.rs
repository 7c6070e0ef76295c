//! The relay's end of a websocket.
//!
//! It uses tungstenite's frame headers but has buffers of its own. The library's never shrink, so each link would keep
//! the size of its largest message, and it would copy a large message once for each receiver.

use std::{
    collections::VecDeque,
    future::poll_fn,
    io::{self, Cursor, IoSlice},
    ops::Range,
    pin::{Pin, pin},
    task::{Context, Poll, ready},
};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_tungstenite::tungstenite::protocol::frame::{
    FrameHeader,
    coding::{Control, Data, OpCode},
};

use crate::{
    Shared,
    addresses::Place,
    limits::{CLOSE_BYTES, CLOSE_TIME},
    stream::Stream,
};

/// The size of each buffer at rest. Most messages are a dozen bytes.
const BUFFER_BYTES: usize = 1 << 10;

/// A message this large is queued as it is, and shared among its receivers. Smaller ones are gathered up to this size.
const CHUNK_BYTES: usize = 8 << 10;

/// Chunks that are written in one call.
const CHUNKS_PER_WRITE: usize = 16;

/// The most that a ping, pong or close may hold, by the standard.
const CONTROL_BYTES: u64 = 125;

/// The status of a close in peace.
const NORMAL_CLOSURE: u16 = 1000;

pub(crate) struct Socket {
    stream: Stream,
    /// What has been read. The first `taken` bytes are done with.
    input: Vec<u8>,
    taken: usize,
    /// The bytes of the frame that is coming in, once its header has told.
    expected: usize,
    /// The fragments so far of a message that comes in several.
    fragments: Option<Vec<u8>>,
    /// What is to be written: the chunks, which have `queued` bytes, and then the tail.
    chunks: VecDeque<Bytes>,
    queued: usize,
    tail: Vec<u8>,
    _places: Vec<Place>,
}

pub(crate) enum Frame {
    /// A message, at this place in [`Socket::bytes`].
    Message(Range<usize>),
    /// The last fragment of a message.
    Assembled(Vec<u8>),
    /// A ping, a pong or another fragment, which has been dealt with.
    Other,
    Close,
}

pub(crate) enum Breach {
    TooLarge,
    Malformed(&'static str),
}

impl Socket {
    /// `read` is what came after the request.
    pub fn new(stream: Stream, read: &[u8], places: Vec<Place>) -> Self {
        let (chunks, tail) = Default::default();
        Self {
            stream,
            input: read.into(),
            taken: 0,
            expected: 0,
            fragments: None,
            chunks,
            queued: 0,
            tail,
            _places: places,
        }
    }

    /// Reads once, and says how many bytes came; 0 at the end. Call it when [`next`](Self::next) gives nothing.
    pub fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        self.input.drain(..std::mem::take(&mut self.taken));
        let size = self.expected.max(BUFFER_BYTES);
        self.input.shrink_to(size);
        self.input.reserve_exact(size.saturating_sub(self.input.len()).max(1));
        pin!(self.stream.read_buf(&mut self.input)).poll(cx)
    }

    /// The next frame, if all of it has been read. A message may have `limit` bytes.
    pub fn next(&mut self, limit: usize) -> Result<Option<Frame>, Breach> {
        let unread = &self.input[self.taken..];
        if unread.is_empty() {
            return Ok(None);
        }
        let mut cursor = Cursor::new(unread);
        let parsed = FrameHeader::parse(&mut cursor).map_err(|_| Breach::Malformed("a frame is of no known kind"))?;
        let Some((FrameHeader { is_final, rsv1, rsv2, rsv3, opcode, mask }, len)) = parsed else { return Ok(None) };
        let mask = mask.filter(|_| !(rsv1 || rsv2 || rsv3));
        let mask = mask.ok_or(Breach::Malformed("a frame has no mask, or uses an extension"))?;
        match opcode {
            OpCode::Control(_) if !is_final || len > CONTROL_BYTES => {
                return Err(Breach::Malformed("a control frame is too long"));
            }
            OpCode::Data(_) if len > (limit - self.fragments.as_ref().map_or(0, Vec::len)) as u64 => {
                return Err(Breach::TooLarge);
            }
            _ => {}
        }
        let (head, len) = (cursor.position() as usize, len as usize);
        if unread.len() < head + len {
            self.expected = head + len;
            return Ok(None);
        }
        let range = self.taken + head..self.taken + head + len;
        (self.taken, self.expected) = (range.end, 0);
        let payload = &mut self.input[range.clone()];
        unmask(payload, mask);
        Ok(Some(match (opcode, &mut self.fragments) {
            (OpCode::Data(Data::Binary), None) if is_final => Frame::Message(range),
            (OpCode::Data(Data::Binary), None) => {
                self.fragments = Some(payload.into());
                Frame::Other
            }
            (OpCode::Data(Data::Continue), Some(fragments)) => {
                fragments.extend_from_slice(payload);
                self.fragments.take_if(|_| is_final).map_or(Frame::Other, Frame::Assembled)
            }
            (OpCode::Data(Data::Text), _) => return Err(Breach::Malformed("it is text")),
            (OpCode::Data(_), _) => return Err(Breach::Malformed("its fragments are out of order")),
            (OpCode::Control(Control::Ping), _) => {
                let payload = Bytes::copy_from_slice(payload);
                self.queue(OpCode::Control(Control::Pong), payload);
                Frame::Other
            }
            (OpCode::Control(Control::Close), _) => Frame::Close,
            (OpCode::Control(_), _) => Frame::Other,
        }))
    }

    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.input[range]
    }

    /// Queues a message. Nothing is written before [`poll_flush`](Self::poll_flush).
    pub fn send(&mut self, message: Bytes) {
        self.queue(OpCode::Data(Data::Binary), message);
    }

    fn queue(&mut self, opcode: OpCode, payload: Bytes) {
        let header = FrameHeader { opcode, ..FrameHeader::default() };
        header.format(payload.len() as u64, &mut self.tail).expect("a vector takes any bytes");
        let large = payload.len() >= CHUNK_BYTES;
        if !large {
            self.tail.extend_from_slice(&payload);
        }
        if large || self.tail.len() >= CHUNK_BYTES {
            let tail = Bytes::from(std::mem::take(&mut self.tail).into_boxed_slice());
            for chunk in [tail].into_iter().chain(large.then_some(payload)) {
                self.queued += chunk.len();
                self.chunks.push_back(chunk);
            }
        }
    }

    /// The bytes that wait to be written.
    pub fn waiting(&self) -> usize {
        self.queued + self.tail.len()
    }

    /// Whether more than `limit` bytes wait besides the largest message.
    pub fn is_over(&self, limit: usize) -> bool {
        self.waiting() > limit && self.waiting() - self.chunks.iter().map(Bytes::len).max().unwrap_or(0) > limit
    }

    pub fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.waiting() > 0 {
            let stream = Pin::new(&mut self.stream);
            let mut written = if self.chunks.is_empty() {
                ready!(stream.poll_write(cx, &self.tail))?
            } else {
                let all = self.chunks.iter().map(|chunk| &chunk[..]).chain([&self.tail[..]]);
                ready!(stream.poll_write_vectored(cx, &Vec::from_iter(all.take(CHUNKS_PER_WRITE).map(IoSlice::new))))?
            };
            if written == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            while let Some(chunk) = self.chunks.front_mut().filter(|_| written > 0) {
                let part = written.min(chunk.len());
                chunk.advance(part);
                (written, self.queued) = (written - part, self.queued - part);
                self.chunks.pop_front_if(|chunk| chunk.is_empty());
            }
            self.tail.drain(..written);
        }
        self.tail.shrink_to(BUFFER_BYTES);
        self.chunks.shrink_to(0);
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    /// Closes in the background, once what was queued has gone out.
    pub fn close(mut self, shared: &Shared) {
        self.queue(OpCode::Control(Control::Close), Bytes::copy_from_slice(&NORMAL_CLOSURE.to_be_bytes()));
        let sending = shared.stopping.subscribe();
        tokio::spawn(tokio::time::timeout(CLOSE_TIME, async move {
            let _sending = sending;
            poll_fn(|cx| self.poll_flush(cx)).await?;
            self.stream.shutdown().await?;
            // Go on reading until the client closes too. Unread bytes would reset the link, and lose the last messages.
            tokio::io::copy(&mut (&mut self.stream).take(CLOSE_BYTES as u64), &mut tokio::io::sink()).await
        }));
    }
}

fn unmask(payload: &mut [u8], mask: [u8; 4]) {
    let (words, rest) = payload.as_chunks_mut();
    words.iter_mut().for_each(|word| *word = (u32::from_ne_bytes(*word) ^ u32::from_ne_bytes(mask)).to_ne_bytes());
    rest.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask);
}
