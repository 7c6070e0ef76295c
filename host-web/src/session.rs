//! What `js/worker.js` calls.

use std::{cell::RefCell, error::Error, rc::Rc, sync::Arc};

use js_sys::{Function, Uint8Array};
use phalanx_core::{Simulation, abi::Module, json};
use phalanx_netcode::{Client, Digest, GameId, PackId, wire::Talk};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::{Outcome, driver::Driver, instance::BrowserInstance, options, view::View};

/// A client in a room. Everything that happens is handed to the `post` function as a plain object with a `type`.
#[wasm_bindgen]
pub struct Session(Rc<RefCell<Driver>>);

fn js_error(error: Box<dyn Error>) -> JsError {
    JsError::new(&error.to_string())
}

/// The digest of `bytes`, if it is the one that was asked for.
fn checked(what: &str, bytes: &[u8], wanted: &Value) -> Outcome<Digest> {
    let (digest, wanted) = (Digest::of(bytes), wanted.as_str().unwrap_or_default());
    if digest.to_string() != wanted {
        return Err(format!("{what}'s digest is {digest}, but {wanted} was asked for").into());
    }
    Ok(digest)
}

#[wasm_bindgen]
impl Session {
    /// Checks and starts the game, and connects to the room. `options` is JSON: those of `join`, with the digests of
    /// `module` and `packs`, the token and the session filled in.
    #[wasm_bindgen(constructor)]
    pub fn new(
        options: &str,
        module: Vec<u8>,
        packs: Vec<Uint8Array>,
        save: Option<Vec<u8>>,
        post: Function,
    ) -> Result<Session, JsError> {
        let packs = packs.iter().map(Uint8Array::to_vec).collect();
        Self::open(&serde_json::from_str(options)?, module, packs, save.as_deref(), post).map_err(js_error)
    }

    /// The digests of the module and packs that a save was played with, as JSON.
    #[wasm_bindgen(js_name = assetsOf)]
    pub fn assets_of(save: &[u8]) -> Result<String, JsError> {
        let save = options::open_save(save).map_err(js_error)?;
        let GameId { module, packs, .. } = &save.header().game;
        let packs = packs.iter().map(|pack| json!({ "name": pack.name, "digest": pack.digest.to_string() }));
        Ok(json!({ "module": module.to_string(), "packs": Vec::from_iter(packs) }).to_string())
    }

    /// Gives a command, written as JSON, and returns its sequence number.
    pub fn send(&self, command: &str) -> Result<f64, JsError> {
        self.call(|Driver { client, game, .. }| {
            Ok(client.send(json::encode(&game.types, &game.command, &serde_json::from_str(command)?)?)? as f64)
        })
    }

    /// Asks one of the game's queries, with question and answer as JSON.
    pub fn query(&self, name: &str, question: &str) -> Result<String, JsError> {
        self.call(|Driver { client, game, .. }| {
            let query = game.queries.iter().find(|query| query.name == name);
            let query = query.ok_or_else(|| format!("{} has no query {name:?}", game.name))?;
            let question = json::encode(&game.types, &query.question, &serde_json::from_str(question)?)?;
            let seat = client.seat().unwrap_or_default();
            let answer = client.simulation().query(name, seat, &question)?;
            Ok(json::decode(&game.types, &query.answer, &answer)?.to_string())
        })
    }

    /// Asks something of the room, with the control's arguments as a JSON object.
    pub fn control(&self, name: &str, arguments: &str) -> Result<(), JsError> {
        self.call(|driver| Ok(driver.client.control(options::control(name, &serde_json::from_str(arguments)?)?)?))
    }

    /// Sends a line of chat to a JSON list of seats, or with `null` to everybody.
    pub fn chat(&self, text: String, to: &str) -> Result<(), JsError> {
        self.say(Talk::Chat(text), to)
    }

    /// Sends an opaque message, as [`chat`](Self::chat) does.
    pub fn signal(&self, bytes: Vec<u8>, to: &str) -> Result<(), JsError> {
        self.say(Talk::Opaque(bytes), to)
    }

    /// A save of the match.
    pub fn save(&self) -> Result<Vec<u8>, JsError> {
        self.call(|driver| Ok(driver.client.save()?))
    }

    /// Asks for the next frame. Frames are sent only when asked for, so a slow or hidden page never piles them up.
    #[wasm_bindgen(js_name = requestFrame)]
    pub fn request_frame(&self) {
        self.0.borrow_mut().run(|driver| driver.view.request());
    }

    /// Gives up the seat.
    pub fn leave(&self) {
        self.0.borrow_mut().run(|driver| driver.client.leave());
    }
}

impl Session {
    fn open(
        options: &Value,
        module: Vec<u8>,
        packs: Vec<Vec<u8>>,
        save: Option<&[u8]>,
        post: Function,
    ) -> Outcome<Self> {
        let digest = checked("the module", &module, &options["module"])?;
        let mut simulation = Module::new(BrowserInstance::new(&module)?);
        let game = simulation.describe()?;
        let mut id = GameId::new(&game, digest);
        for (index, bytes) in packs.iter().enumerate() {
            let listed = &options["packs"][index];
            let name = options::read("a pack's name", &listed["name"])?;
            id.packs.push(PackId { digest: checked(&format!("the pack {name}"), bytes, &listed["digest"])?, name });
        }
        simulation.use_packs(&packs)?;
        let mut config = options::config(options, id, &game, save)?;
        config.assets = [module].into_iter().chain(packs).map(Arc::from).collect();
        let (room, view) = (config.room.clone(), View::new(options::watched(options)?));
        Driver::start(Client::new(simulation, config)?, game, view, &room, post).map(Self)
    }

    fn call<T>(&self, call: impl FnOnce(&mut Driver) -> Outcome<T>) -> Result<T, JsError> {
        self.0.borrow_mut().run(call).map_err(js_error)
    }

    fn say(&self, talk: Talk, to: &str) -> Result<(), JsError> {
        self.call(|driver| Ok(driver.client.say(options::read("to", &serde_json::from_str(to)?)?, talk)?))
    }
}
