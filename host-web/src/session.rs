//! One seat in one room, driven by the Worker's events.

use std::{cell::RefCell, error::Error, rc::Rc, time::Duration};

use js_sys::{Function, Uint8Array};
use phalanx_core::{
    Portable, Print, Setup, Simulation,
    abi::Module,
    json,
    schema::{Description, Registry, Shape},
};
use phalanx_netcode::{Client, ClientConfig, Digest, Event, GameId, Settings};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, DedicatedWorkerGlobalScope, MessageEvent, WebSocket};

use crate::{instance::BrowserInstance, set, thrown, to_js, view::View};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// A seat in a room. Everything that happens is handed to the `post` function as a plain object with a `type`.
#[wasm_bindgen]
pub struct Session(Rc<RefCell<State>>);

struct State {
    client: Client<Module<BrowserInstance>>,
    game: Description,
    socket: WebSocket,
    post: Function,
    /// Calls [`State::pump`]; it is the timer's handler.
    tick: Option<Function>,
    timer: Option<(i32, Duration)>,
    view: View,
    watch: Option<Vec<String>>,
    /// The turn that the page has been sent, and whether it has asked for the next frame.
    framed: Option<u64>,
    wants_frame: bool,
    ended: bool,
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn now() -> Duration {
    Duration::from_secs_f64(scope().performance().map_or(0.0, |clock| clock.now().max(0.0)) / 1000.0)
}

fn js_error(error: Box<dyn Error>) -> JsError {
    JsError::new(&error.to_string())
}

/// The room to create, from the page's options.
fn new_room(options: &Value, game: &Description) -> Outcome<(Setup, Settings)> {
    fn field<T: Portable>(options: &Value, name: &str, default: T) -> Outcome<T> {
        let Some(value) = options.get(name) else { return Ok(default) };
        let bytes = json::encode(&[], &T::shape(&mut Registry::default()), value)
            .map_err(|error| format!("{name}: {error}"))?;
        Ok(T::from_bytes(&bytes)?)
    }
    let mut setup = Setup::new(field(options, "seed", 0)?, field(options, "seats", 2)?);
    for rule in options["rules"].as_object().into_iter().flat_map(|rules| rules.keys()) {
        setup.rules.insert(rule.clone(), field(&options["rules"], rule, 0)?);
    }
    let mut settings = Settings::default();
    if let Some(rate) = options.get("rate") {
        settings = settings.with_rate(rate.as_f64().ok_or("the rate must be a number")?)?;
    }
    if let Some(patience) = options.get("patience") {
        settings.patience = patience.as_str().map_or_else(|| patience.to_string(), String::from).parse()?;
    }
    settings.check()?;
    Ok((setup.checked(game)?, settings))
}

#[wasm_bindgen]
impl Session {
    /// Checks and starts `module`, and connects to the room at `url`. `options` is JSON, as `js/phalanx.js` documents.
    #[wasm_bindgen(constructor)]
    pub fn new(module: &[u8], url: &str, options: &str, post: Function) -> Result<Session, JsError> {
        Self::open(module, url, &serde_json::from_str(options)?, post).map_err(js_error)
    }

    /// Gives a command, written as JSON, and returns its sequence number.
    pub fn send(&self, command: &str) -> Result<f64, JsError> {
        let state = &mut *self.0.borrow_mut();
        let bytes = json::encode(&state.game.types, &state.game.command, &serde_json::from_str(command)?)?;
        Ok(state.client.send(bytes)? as f64)
    }

    /// Asks one of the game's queries, with question and answer as JSON.
    pub fn query(&self, name: &str, question: &str) -> Result<String, JsError> {
        self.0
            .borrow_mut()
            .query(name, &serde_json::from_str(question)?)
            .map(|answer| answer.to_string())
            .map_err(js_error)
    }

    /// Asks for the next frame. Frames are sent only when asked for, so a slow or hidden page never piles them up.
    #[wasm_bindgen(js_name = requestFrame)]
    pub fn request_frame(&self) {
        self.0.borrow_mut().run(|state| {
            state.wants_frame = true;
            Ok(())
        });
    }

    /// Gives up the seat.
    pub fn leave(&self) {
        self.0.borrow_mut().run(|state| {
            state.client.leave();
            Ok(())
        });
    }
}

impl Session {
    fn open(module: &[u8], url: &str, options: &Value, post: Function) -> Outcome<Self> {
        let (digest, wanted) = (Digest::of(module), options["module"].as_str().unwrap_or_default());
        if digest.to_string() != wanted {
            return Err(format!("the module's digest is {digest}, but {wanted} was asked for").into());
        }
        let mut simulation = Module::new(BrowserInstance::new(module)?);
        let game = simulation.describe()?;
        let mut config = ClientConfig::new(options["name"].as_str().unwrap_or("player"), GameId::new(&game, digest));
        config.create = options.get("create").map(|room| new_room(room, &game)).transpose()?;
        config.input_delay = options["inputDelay"].as_u64().map_or(Ok(config.input_delay), u16::try_from)?;
        config.last_turn = options["lastTurn"].as_u64();
        let watch =
            options["watch"].as_array().map(|names| names.iter().filter_map(Value::as_str).map(String::from).collect());

        let socket = WebSocket::new(url).map_err(|error| thrown(&error))?;
        socket.set_binary_type(BinaryType::Arraybuffer);
        let client = Client::new(now(), simulation, config);
        let (view, socket_handle) = (View::default(), socket.clone());
        let state = State {
            client,
            game,
            socket,
            post,
            tick: None,
            timer: None,
            view,
            watch,
            framed: None,
            wants_frame: true,
            ended: false,
        };
        let session = Self(Rc::new(RefCell::new(state)));
        session.listen(&socket_handle);
        session.0.borrow_mut().run(State::announce);
        Ok(session)
    }

    /// The handlers live as long as the Worker, which ends with the session.
    fn listen(&self, socket: &WebSocket) {
        let handler = |handle: fn(&mut State, JsValue) -> Outcome| -> Function {
            let state = self.0.clone();
            let handler = move |event| state.borrow_mut().run(|state| handle(state, event));
            Closure::<dyn Fn(JsValue)>::new(handler).into_js_value().unchecked_into()
        };
        socket.set_onopen(Some(&handler(|_, _| Ok(()))));
        socket.set_onmessage(Some(&handler(|state, event| {
            let bytes = Uint8Array::new(&event.unchecked_into::<MessageEvent>().data()).to_vec();
            Ok(state.client.handle_message(now(), &bytes)?)
        })));
        socket.set_onclose(Some(&handler(|state, _| {
            Err(if state.client.seat().is_some() {
                "lost the connection to the relay"
            } else {
                "cannot reach the relay"
            }
            .into())
        })));
        self.0.borrow_mut().tick = Some(handler(|state, _| {
            state.timer = None;
            Ok(())
        }));
    }
}

impl State {
    /// Handles one of the Worker's events, and then does all that follows from it.
    fn run(&mut self, handle: impl FnOnce(&mut Self) -> Outcome) {
        if !self.ended
            && let Err(error) = handle(self).and_then(|()| self.pump())
        {
            self.end(&json!({ "type": "error", "message": error.to_string() }));
        }
    }

    fn post(&self, message: &JsValue) {
        _ = self.post.call1(&JsValue::NULL, message);
    }

    fn end(&mut self, message: &Value) {
        self.ended = true;
        _ = self.socket.close();
        self.post(&to_js(message));
    }

    fn announce(&mut self) -> Outcome {
        let mut types = Registry::default();
        let shape = Description::shape(&mut types);
        self.post(&to_js(
            &json!({ "type": "game", "game": json::decode(types.types(), &shape, &self.game.to_bytes())? }),
        ));
        Ok(())
    }

    fn pump(&mut self) -> Outcome {
        loop {
            while self.socket.ready_state() == WebSocket::OPEN
                && let Some(message) = self.client.poll_transmit(now())
            {
                self.socket.send_with_u8_array(&message).map_err(|error| thrown(&error))?;
            }
            let Some(event) = self.client.poll_event(now())? else { break };
            match self.describe(event)? {
                message if self.client.has_left() => self.end(&message),
                message => self.post(&to_js(&message)),
            }
        }
        self.frame()?;
        let wanted = self.client.poll_timeout();
        if let Some(tick) = self.tick.as_ref().filter(|_| self.timer.is_none_or(|(_, set)| wanted < set)) {
            self.timer.inspect(|&(id, _)| scope().clear_timeout_with_handle(id));
            let millis = wanted.saturating_sub(now()).as_micros().div_ceil(1000) as i32;
            let id = scope().set_timeout_with_callback_and_timeout_and_arguments_0(tick, millis);
            self.timer = Some((id.map_err(|error| thrown(&error))?, wanted));
        }
        Ok(())
    }

    fn frame(&mut self) -> Outcome {
        if let Some(turn) = self.client.turn().filter(|&turn| self.wants_frame && self.framed != Some(turn)) {
            let simulation = self.client.simulation();
            let frame = to_js(&json!({ "type": "frame", "turn": turn, "print": simulation.print(turn)?.to_string() }));
            set(&frame, "parts", &self.view.changes(simulation, &self.game, turn, self.watch.as_deref())?);
            self.post(&frame);
            (self.framed, self.wants_frame) = (Some(turn), false);
        }
        Ok(())
    }

    fn describe(&self, event: Event) -> Outcome<Value> {
        let (seat, agreed) = (self.client.seat().map(|seat| seat.0), self.client.agreed());
        let text = |print: &Print| print.to_string();
        Ok(match event {
            Event::Lobby(names) => json!({ "type": "lobby", "seat": seat, "names": names }),
            Event::Started => {
                let header = self.client.header().ok_or("the match has no header")?;
                let (names, millis) = (&header.names, header.settings.period().as_secs_f64() * 1000.0);
                json!({ "type": "start", "seat": seat, "names": names, "turnMillis": millis, "rules": header.setup.rules })
            }
            Event::Turn { stepped, print, commands } => {
                let events = stepped.events.iter().map(|event| self.json(&self.game.event, event));
                let events = events.collect::<Outcome<Vec<_>>>()?;
                let senders: Vec<_> = commands.iter().map(|command| command.seat.0).collect();
                let winners = stepped.outcome.map(|outcome| Vec::from_iter(outcome.winners.iter().map(|seat| seat.0)));
                json!({ "type": "turn", "turn": stepped.turn, "print": print.as_ref().map(text), "agreed": agreed,
                    "events": events, "senders": senders, "winners": winners })
            }
            Event::Refused { sequence, refusal } => {
                json!({ "type": "refused", "sequence": sequence, "reason": refusal.0 })
            }
            Event::Seat(change) => {
                json!({ "type": "seat", "seat": change.seat.0, "holder": format!("{:?}", change.holder) })
            }
            Event::Desync(desync) => {
                let prints = desync.prints.iter().map(
                    |(seat, print)| json!({ "seat": seat.0, "print": text(print), "odd": desync.odd.contains(seat) }),
                );
                json!({ "type": "desync", "turn": desync.turn, "prints": Vec::from_iter(prints) })
            }
            Event::Left => json!({ "type": "left", "agreed": agreed }),
            _ => json!({ "type": "other" }),
        })
    }

    fn json(&self, shape: &Shape, bytes: &[u8]) -> Outcome<Value> {
        Ok(json::decode(&self.game.types, shape, bytes)?)
    }

    fn query(&mut self, name: &str, question: &Value) -> Outcome<Value> {
        let query = self.game.queries.iter().find(|query| query.name == name);
        let query = query.ok_or_else(|| format!("{} has no query {name:?}", self.game.name))?;
        let (seat, question) =
            (self.client.seat().unwrap_or_default(), json::encode(&self.game.types, &query.question, question)?);
        let answer = self.client.simulation().query(name, seat, &question)?;
        self.json(&query.answer, &answer)
    }
}
