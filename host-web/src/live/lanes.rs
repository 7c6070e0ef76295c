//! The client's two websockets, and the trouble that a page can put on them.

use std::{cell::RefCell, collections::VecDeque, rc::Rc, time::Duration};

use js_sys::{Function, Uint8Array, encode_uri_component};
use phalanx_netcode::{Lane, Transmit};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{BinaryType, MessageEvent, WebSocket};

use crate::{
    clock::now,
    driver::{Wake, function},
    js::{get, thrown},
};

const LANES: [Lane; 2] = [Lane::Turns, Lane::Bulk];
const CUT: &str = "the link was cut";

/// What a websocket's event means to the client.
pub(super) enum Arrival {
    Open,
    Message(Vec<u8>),
    Close(&'static str),
}

impl From<JsValue> for Arrival {
    fn from(event: JsValue) -> Self {
        match get(&event, "type").as_string().as_deref() {
            Some("open") => Self::Open,
            Some("message") => Self::Message(Uint8Array::new(&event.unchecked_into::<MessageEvent>().data()).to_vec()),
            // Browsers keep the cause from scripts.
            _ => Self::Close("the connection closed"),
        }
    }
}

pub(super) struct Lanes {
    room: String,
    sockets: [Option<WebSocket>; 2],
    /// What each lane's events go to.
    handlers: [Function; 2],
    /// What has arrived, and when.
    inbound: Rc<RefCell<VecDeque<(Duration, Lane, Arrival)>>>,
    /// What is to be sent, and since when. No bytes stand for closing the socket.
    outbound: VecDeque<(Duration, WebSocket, Option<Vec<u8>>)>,
    /// How long everything is held, each way.
    pub delay: Duration,
    /// No socket opens before this time.
    cut_until: Duration,
}

impl Lanes {
    pub fn new(room: &str, wake: &Wake) -> Self {
        let inbound = Rc::new(RefCell::new(VecDeque::new()));
        let handlers = LANES.map(|lane| {
            let (inbound, wake) = (inbound.clone(), wake.clone());
            function(move |event| {
                inbound.borrow_mut().push_back((now(), lane, event.into()));
                wake();
            })
        });
        let (room, outbound, zero) = (encode_uri_component(room).into(), VecDeque::new(), Duration::ZERO);
        Self { room, sockets: [None, None], handlers, inbound, outbound, delay: zero, cut_until: zero }
    }

    /// The next arrival whose delay is over.
    pub fn receive(&mut self, now: Duration) -> Option<(Lane, Arrival)> {
        let next = self.inbound.borrow_mut().pop_front_if(|(since, ..)| *since + self.delay <= now);
        next.map(|(_, lane, arrival)| (lane, arrival))
    }

    /// Does what the client asks. If that fails, the lane is closed, and the error says which and why.
    pub fn carry_out(&mut self, now: Duration, transmit: Transmit) -> Result<(), (Lane, String)> {
        match transmit {
            Transmit::Connect(lane, relay) => {
                self.close(now, lane);
                let connected = if now < self.cut_until { Err(CUT.into()) } else { self.connect(lane, &relay) };
                connected.map_err(|error| (lane, thrown(&error)))?;
            }
            Transmit::Send(lane, bytes) => {
                self.outbound.extend(self.sockets[lane as usize].clone().map(|socket| (now, socket, Some(bytes))));
            }
            Transmit::Close(lane) => self.close(now, lane),
        }
        self.send(now);
        Ok(())
    }

    /// Sends all whose delay is over.
    pub fn send(&mut self, now: Duration) {
        while let Some((_, socket, bytes)) = self.outbound.pop_front_if(|(since, ..)| *since + self.delay <= now) {
            // A socket that is not open has its closing event on the way, and an open one fails only by closing.
            _ = match bytes {
                Some(bytes) if socket.ready_state() == WebSocket::OPEN => socket.send_with_u8_array(&bytes),
                Some(_) => Ok(()),
                None => socket.close(),
            };
        }
    }

    /// When the next delay is over.
    pub fn due(&self) -> Option<Duration> {
        let (inbound, outbound) = (self.inbound.borrow().front().map(|next| next.0), self.outbound.front());
        inbound.into_iter().chain(outbound.map(|next| next.0)).min().map(|since| since + self.delay)
    }

    /// Loses both sockets and all that is on its way, as a failing network would.
    pub fn cut(&mut self, now: Duration, length: Duration) {
        for lane in LANES {
            if self.sockets[lane as usize].is_some() {
                self.close(now, lane);
                self.inbound.borrow_mut().push_back((now, lane, Arrival::Close(CUT)));
            }
        }
        self.outbound.drain(..).for_each(|(_, socket, _)| _ = socket.close());
        self.cut_until = now + length;
    }

    fn close(&mut self, now: Duration, lane: Lane) {
        self.inbound.borrow_mut().retain(|arrival| arrival.1 != lane);
        if let Some(socket) = self.sockets[lane as usize].take() {
            listen(&socket, None);
            self.outbound.push_back((now, socket, None));
        }
    }

    fn connect(&mut self, lane: Lane, relay: &str) -> Result<(), JsValue> {
        let socket = WebSocket::new(&format!("{}/rooms/{}", relay.trim_end_matches('/'), self.room))?;
        socket.set_binary_type(BinaryType::Arraybuffer);
        listen(&socket, Some(&self.handlers[lane as usize]));
        self.sockets[lane as usize] = Some(socket);
        Ok(())
    }
}

fn listen(socket: &WebSocket, handler: Option<&Function>) {
    socket.set_onopen(handler);
    socket.set_onmessage(handler);
    socket.set_onclose(handler);
}
