//! The client's two websockets.

use js_sys::{Function, Uint8Array, encode_uri_component};
use phalanx_netcode::{Lane, Transmit};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{BinaryType, MessageEvent, WebSocket};

use crate::{get, thrown};

/// What a websocket's event means to the client.
pub(crate) enum Arrival {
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

pub(crate) struct Lanes {
    room: String,
    sockets: [Option<WebSocket>; 2],
    /// What each lane's events go to.
    handlers: [Function; 2],
}

impl Lanes {
    pub fn new(room: &str, handler: impl FnMut(Lane) -> Function) -> Self {
        let handlers = [Lane::Turns, Lane::Bulk].map(handler);
        Self { room: encode_uri_component(room).into(), sockets: [None, None], handlers }
    }

    /// Does what the client asks. If that fails, the lane is closed, and the error says which and why.
    pub fn carry_out(&mut self, transmit: Transmit) -> Result<(), (Lane, String)> {
        let (lane, done) = match transmit {
            Transmit::Connect(lane, relay) => (lane, self.connect(lane, &relay)),
            Transmit::Send(lane, bytes) => {
                // A socket that is closing has its event on the way.
                let open =
                    self.sockets[lane as usize].as_ref().filter(|socket| socket.ready_state() == WebSocket::OPEN);
                (lane, open.map_or(Ok(()), |socket| socket.send_with_u8_array(&bytes)))
            }
            Transmit::Close(lane) => {
                self.close(lane);
                return Ok(());
            }
        };
        done.inspect_err(|_| self.close(lane)).map_err(|error| (lane, thrown(&error)))
    }

    pub fn close(&mut self, lane: Lane) {
        if let Some(socket) = self.sockets[lane as usize].take() {
            listen(&socket, None);
            _ = socket.close();
        }
    }

    fn connect(&mut self, lane: Lane, relay: &str) -> Result<(), JsValue> {
        self.close(lane);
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
