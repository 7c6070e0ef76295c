//! A client in a room.

mod events;
mod gauges;
mod lanes;
mod questions;
mod spot;

use std::time::Duration;

use phalanx_core::{Seat, Simulation};
use phalanx_netcode::{Client, ClientConfig, Event, Transmit, wire::Talk};
use serde_json::Value;
use wasm_bindgen::JsValue;

use self::{
    gauges::Gauges,
    lanes::{Arrival, Lanes},
    questions::Questions,
};
use crate::{
    Failure, Outcome,
    clock::now,
    driver::{Next, Play, Wake},
    js::ToJs,
    options::{control, prediction, read, text},
    page::{Page, Question},
    recording::Recording,
    view::Shown,
};

/// The most that a page can add to the round trip. All that arrives meanwhile is held in memory.
const MAX_DELAY: Duration = Duration::from_secs(10);

type BrowserClient = Client<Box<dyn Simulation>>;

pub(crate) struct Live {
    client: BrowserClient,
    lanes: Lanes,
    /// The HTTP address of the relay that was last dialled.
    relay: String,
    gauges: Gauges,
    recording: Recording,
    questions: Questions,
    /// Whether the page has been told of a world. A client that opens a room with a save has one before that.
    started: bool,
}

impl Live {
    pub fn new(world: Box<dyn Simulation>, config: ClientConfig, wake: Wake) -> Outcome<Self> {
        let (lanes, recording) = (Lanes::new(&config.room, &wake), Recording::new(config.record));
        let (relay, gauges, questions) = Default::default();
        Ok(Self { client: Client::new(world, config)?, lanes, relay, gauges, recording, questions, started: false })
    }

    fn transmit(&mut self) -> bool {
        let mut any = false;
        while let Some(transmit) = self.client.poll_transmit(now()) {
            any = true;
            if let Transmit::Connect(_, relay) = &transmit {
                self.relay = format!("http{}/", relay.strip_prefix("ws").unwrap_or(relay).trim_end_matches('/'));
            }
            if let Err((lane, why)) = self.lanes.carry_out(now(), transmit) {
                self.client.handle_close(now(), lane, &why);
            }
        }
        any
    }

    fn pump(&mut self, page: &mut Page, until: Duration) -> Outcome<Next> {
        let began = now();
        self.lanes.send(began);
        while let Some((lane, arrival)) = self.lanes.receive(began) {
            match arrival {
                Arrival::Open => self.client.handle_open(began, lane),
                Arrival::Message(bytes) => self.client.handle_message(began, lane, &bytes),
                Arrival::Close(why) => self.client.handle_close(began, lane, why),
            }
            // The client may have dropped that lane, and must hear no more from it.
            if self.lanes.due().is_some() {
                self.transmit();
            }
        }
        let gauges = self.gauges.tick(page, &mut self.client, began);
        while now() < until {
            self.questions.send(page, &mut self.client);
            // What arrives during this slice cannot be handed in, so the slice must not count as the relay's silence.
            match (self.client.poll_event(began).map_err(Failure::of_client)?, self.transmit()) {
                (Some(Event::Answer(number, answer)), _) => self.questions.answer(page, number, &answer),
                (Some(event), _) => {
                    self.started |= matches!(event, Event::Started);
                    self.gauges.follow(&event);
                    events::tell(page, &event, &self.client, &self.relay)?;
                    if matches!(event, Event::Left) {
                        return Ok(Next::Never);
                    }
                }
                (None, true) => {}
                (None, false) => {
                    let others = self.lanes.due().into_iter().chain(gauges);
                    return Ok(Next::At(others.fold(self.client.poll_timeout(), Duration::min)));
                }
            }
        }
        Ok(Next::Now)
    }
}

impl Play for Live {
    fn work(&mut self, page: &mut Page, until: Duration) -> Outcome<Next> {
        let next = self.pump(page, until);
        self.recording.append(page, &self.client.take_recorded());
        next
    }

    fn call(&mut self, page: &mut Page, _: f64, name: &str, arguments: &Value) -> Outcome<Option<JsValue>> {
        let millis =
            || read::<u32>("the time", &arguments["millis"]).map(|millis| Duration::from_millis(millis.into()));
        let to = || read("to", &arguments["to"]);
        match name {
            "save" if self.client.is_thin() => Err("a thin client has only part of the world, so it cannot save")?,
            "recording" if self.client.is_thin() => Err("a thin client is not sent the commands, so it cannot record")?,
            "corrupt" if self.client.is_thin() => Err("a thin client computes no world, so it has none to corrupt")?,
            "predict" if self.client.is_thin() && prediction(arguments)?.0 > 0 => {
                Err("a thin client does not run the game, so it cannot predict")?
            }
            "send" => return Ok(Some(self.client.send(page.command(arguments)?)?.to_js())),
            "save" => return Ok(Some(page.bytes(&self.client.save()?))),
            "recording" => return self.recording.file(page).map(Some),
            "corrupt" => return spot::corrupt(&mut self.client, &page.game, arguments).map(Some),
            "control" => self.client.control(control(arguments)?)?,
            "chat" => self.client.say(to()?, Talk::Chat(text(arguments, "text")?))?,
            "signal" => self.client.say(to()?, Talk::Signal(read("bytes", &arguments["bytes"])?))?,
            "predict" => prediction(arguments).map(|(window, delay)| self.client.set_predict(window, delay))?,
            "leave" => self.client.leave(),
            "gauges" => self.gauges.switch(arguments["on"] == true, &self.client, now()),
            "cut" => self.lanes.cut(now(), millis()?),
            "delay" if millis()? > MAX_DELAY => Err(format!("the delay is at most {} ms", MAX_DELAY.as_secs() * 1000))?,
            "delay" => self.lanes.delay = millis()? / 2,
            _ => Err(format!("a match has no `{name}`"))?,
        }
        Ok(Some(JsValue::UNDEFINED))
    }

    fn refer(&mut self, question: Question, seat: Option<Seat>) -> Outcome<Option<Question>> {
        if !self.client.is_thin() {
            Ok(Some(question))
        } else if seat.is_some() && seat != self.client.seat() {
            Err("a thin client can ask only for its own seat".into())
        } else {
            self.questions.add(question).map(|()| None)
        }
    }

    fn shown(&self) -> Option<Shown> {
        let turn = self.client.shown_turn().filter(|_| self.started)?;
        Some(Shown { turn, predicted: Some(turn) != self.client.turn() })
    }

    fn world(&mut self) -> &mut dyn Simulation {
        self.client.simulation()
    }

    fn seat(&self) -> Option<Seat> {
        self.client.seat()
    }
}
