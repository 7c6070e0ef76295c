//! What the page has been told, and is about to be.

use js_sys::{Array, Uint8Array};
use phalanx_core::{Print, Simulation, Stepped, json, schema::Description};
use phalanx_netcode::Command;
use serde_json::Value;
use wasm_bindgen::JsValue;

use crate::{
    Outcome,
    clock::scope,
    js::{ToJs, list, set},
    options::text,
    view::{Shown, View},
};

pub(crate) struct Page {
    pub game: Description,
    pub view: View,
    /// Messages go out together, as each post costs the page a task.
    messages: Array,
    /// Buffers that move to the page, and are not copied.
    buffers: Array,
    /// The game's events so far, where no client numbers them.
    cues: u64,
}

/// A page's call of one of the game's queries.
pub(crate) struct Question {
    pub call: f64,
    /// Its place in the game's description.
    pub query: usize,
    pub bytes: Vec<u8>,
}

impl Page {
    pub fn new(game: Description) -> Self {
        Self { view: View::new(&game), game, messages: Array::new(), buffers: Array::new(), cues: 0 }
    }

    /// Adds an event of this type, with the fields of an object.
    pub fn tell(&mut self, kind: &str, fields: JsValue) {
        set(&fields, "type", &kind);
        self.messages.push(&fields);
    }

    /// Answers one of the page's calls.
    pub fn reply(&mut self, id: f64, answer: Outcome<JsValue>) {
        let fields = match answer {
            Ok(value) => object! { id, value },
            Err(error) => object! { id, error: error.message },
        };
        self.tell("reply", fields);
    }

    pub fn flush(&mut self) {
        if self.messages.length() > 0 {
            let (messages, buffers) = (std::mem::take(&mut self.messages), std::mem::take(&mut self.buffers));
            scope().post_message_with_transfer(&messages, &buffers).expect("messages hold only plain data");
        }
    }

    /// Adds a frame, if one is due.
    pub fn show(&mut self, world: &mut dyn Simulation, shown: Shown) -> Outcome {
        if let Some(frame) = self.view.frame(world, &self.game, shown, &self.buffers)? {
            self.tell("frame", frame);
        }
        Ok(())
    }

    /// Bytes for a message.
    pub fn bytes(&mut self, bytes: &[u8]) -> JsValue {
        let array = Uint8Array::from(bytes);
        self.buffers.push(&array.buffer());
        array.into()
    }

    /// The encoding of the command in the arguments of `send`.
    pub fn command(&self, arguments: &Value) -> Outcome<Vec<u8>> {
        Ok(json::encode(&self.game.types, &self.game.command, &arguments["command"])?)
    }

    /// The question in the arguments of `query`.
    pub fn question(&self, call: f64, arguments: &Value) -> Outcome<Question> {
        let (game, name) = (&self.game, text(arguments, "name")?);
        let query = game.queries.iter().position(|query| query.name == name);
        let query = query.ok_or_else(|| format!("{} has no query \"{name}\"", game.name))?;
        let bytes = json::encode(&game.types, &game.queries[query].question, &arguments["question"])?;
        Ok(Question { call, query, bytes })
    }

    pub fn answer(&self, question: &Question, answer: &[u8]) -> Outcome<JsValue> {
        Ok(json::decode(&self.game.types, &self.game.queries[question.query].answer, answer)?.to_js())
    }

    /// Tells the game's data, if it has any.
    pub fn tell_data(&mut self, world: &mut dyn Simulation) -> Outcome {
        if let Some(shape) = &self.game.data {
            let data = json::decode(&self.game.types, shape, &world.data()?)?.to_js();
            self.tell("data", object! { data });
        }
        Ok(())
    }

    pub fn event(&self, event: &[u8]) -> Outcome<JsValue> {
        Ok(json::decode(&self.game.types, &self.game.event, event)?.to_js())
    }

    pub fn events(&self, events: &[Vec<u8>]) -> Outcome<Vec<JsValue>> {
        events.iter().map(|event| self.event(event)).collect()
    }

    /// A `turn` event, as it is with no room.
    pub fn turn(&self, stepped: &Stepped, print: Option<Print>, commands: &[Command]) -> Outcome<JsValue> {
        Ok(object! {
            turn: stepped.turn, print, agreed: JsValue::NULL, behind: 0u8, inputDelay: 0u8,
            events: self.events(&stepped.events)?, senders: list(commands.iter().map(|command| command.seat)),
            winners: stepped.outcome.as_ref().map(|outcome| list(&outcome.winners)),
        })
    }

    /// Tells of a turn that nobody predicted, and of each of its events.
    pub fn tell_turn(&mut self, stepped: &Stepped, print: Option<Print>, commands: &[Command]) -> Outcome {
        self.tell("turn", self.turn(stepped, print, commands)?);
        for event in self.events(&stepped.events)? {
            self.cues += 1;
            self.tell("event", object! { id: self.cues, turn: stepped.turn, state: "confirmed", first: true, event });
        }
        Ok(())
    }
}
