//! Drives a client from the Worker's events.

use std::{
    cell::RefCell,
    rc::{Rc, Weak},
    time::Duration,
};

use js_sys::Function;
use phalanx_core::{abi::Module, schema::Description};
use phalanx_netcode::{Client, ClientError, Event, Lane};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::{
    Outcome,
    clock::{Timer, now},
    events,
    instance::BrowserInstance,
    lanes::{Arrival, Lanes},
    to_js,
    view::View,
};

/// How long turns are played before the Worker's other events get their chance. Without that, a long catch-up would
/// leave the relay's heartbeats unanswered.
const SLICE: Duration = Duration::from_millis(50);

pub(crate) struct Driver {
    pub client: Client<Module<BrowserInstance>>,
    pub game: Description,
    pub view: View,
    lanes: Lanes,
    timer: Timer,
    post: Function,
    ended: bool,
}

fn handler(driver: &Weak<RefCell<Driver>>, handle: impl Fn(&mut Driver, JsValue) + 'static) -> Function {
    let driver = driver.clone();
    let handler = move |event| {
        if let Some(driver) = driver.upgrade() {
            driver.borrow_mut().run(|driver| handle(driver, event));
        }
    };
    Closure::<dyn Fn(JsValue)>::new(handler).into_js_value().unchecked_into()
}

impl Driver {
    /// Announces the game to `post`, and connects to the room.
    pub fn start(
        client: Client<Module<BrowserInstance>>,
        game: Description,
        view: View,
        room: &str,
        post: Function,
    ) -> Outcome<Rc<RefCell<Self>>> {
        let announcement = to_js(&events::game(&game)?);
        let driver = Rc::new_cyclic(|this| {
            let lanes = Lanes::new(room, |lane| handler(this, move |driver, event| driver.arrive(lane, event.into())));
            let timer = Timer::new(handler(this, |driver, _| driver.timer.fired()));
            RefCell::new(Self { client, game, view, lanes, timer, post, ended: false })
        });
        driver.borrow_mut().run(|driver| driver.post(&announcement));
        Ok(driver)
    }

    /// Handles one of the Worker's events, and then does all that follows from it.
    pub fn run<T>(&mut self, handle: impl FnOnce(&mut Self) -> T) -> T {
        let result = handle(self);
        if !self.ended
            && let Err(error) = self.pump()
        {
            let denied = matches!(error.downcast_ref(), Some(ClientError::Denied(_)));
            self.end(&json!({ "type": "error", "message": error.to_string(), "denied": denied }));
        }
        result
    }

    fn arrive(&mut self, lane: Lane, arrival: Arrival) {
        match arrival {
            Arrival::Open => self.client.handle_open(now(), lane),
            Arrival::Message(bytes) => self.client.handle_message(now(), lane, &bytes),
            Arrival::Close(why) => self.client.handle_close(now(), lane, why),
        }
    }

    fn post(&self, message: &JsValue) {
        _ = self.post.call1(&JsValue::NULL, message);
    }

    fn end(&mut self, message: &Value) {
        self.ended = true;
        self.lanes.close(Lane::Turns);
        self.lanes.close(Lane::Bulk);
        self.post(&to_js(message));
    }

    fn transmit(&mut self) -> bool {
        let mut any = false;
        while let Some(transmit) = self.client.poll_transmit(now()) {
            any = true;
            if let Err((lane, why)) = self.lanes.carry_out(transmit) {
                self.client.handle_close(now(), lane, &why);
            }
        }
        any
    }

    fn pump(&mut self) -> Outcome {
        let began = now();
        let wake = loop {
            // What arrives during this slice cannot be handed in, so the slice must not count as the relay's silence.
            let event = self.client.poll_event(began)?;
            let transmitted = self.transmit();
            match event {
                Some(event) => self.tell(&event)?,
                None if !transmitted => break self.client.poll_timeout(),
                None => {}
            }
            if self.ended {
                return Ok(());
            } else if now() >= began + SLICE {
                break began;
            }
        };
        if let Some(turn) = self.client.turn()
            && let Some(frame) = self.view.frame(self.client.simulation(), &self.game, turn)?
        {
            self.post(&frame);
        }
        self.timer.wake_by(wake)
    }

    fn tell(&mut self, event: &Event) -> Outcome {
        self.view.follow(event);
        match events::describe(event, &self.client, &self.game)? {
            Some(message) if *event == Event::Left => self.end(&message),
            Some(message) => self.post(&to_js(&message)),
            None => {}
        }
        Ok(())
    }
}
