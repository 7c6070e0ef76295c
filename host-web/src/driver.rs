//! Drives a match or a replay from the Worker's events.

use std::{cell::RefCell, rc::Rc, time::Duration};

use js_sys::Function;
use phalanx_core::{Seat, Simulation};
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::{
    Outcome,
    clock::{Timer, now},
    messages,
    options::field,
    page::{Page, Question},
    view::Shown,
};

/// How long turns are played before the Worker's other events get their chance. Without that, a long catch-up would
/// leave the relay's heartbeats unanswered, and a seek could not give way to the next.
const SLICE: Duration = Duration::from_millis(25);

/// What feeds turns to the game.
pub(crate) trait Play {
    /// Does what is due, until that is done or `until` has come.
    fn work(&mut self, page: &mut Page, until: Duration) -> Outcome<Next>;

    /// Carries out a page's call. Without an answer, it answers later by itself.
    fn call(&mut self, page: &mut Page, id: f64, name: &str, arguments: &Value) -> Outcome<Option<JsValue>>;

    /// Takes a question that is answered later, or gives back one that is for the world here.
    fn refer(&mut self, question: Question, _seat: Option<Seat>) -> Outcome<Option<Question>> {
        Ok(Some(question))
    }

    /// None while there is no world to show.
    fn shown(&self) -> Option<Shown>;

    fn world(&mut self) -> &mut dyn Simulation;

    fn seat(&self) -> Option<Seat>;
}

/// When there is more to do.
pub(crate) enum Next {
    /// The slice was too short.
    Now,
    At(Duration),
    /// Not before the page calls.
    Idle,
    /// The page has been told of the end.
    Never,
}

pub(crate) struct Driver {
    pub page: Page,
    play: Box<dyn Play>,
    timer: Timer,
    /// Whether work waits for the timer. The Worker's other events then do none, or each would cost a whole slice.
    busy: bool,
    ended: bool,
}

pub(crate) fn function(handler: impl Fn(JsValue) + 'static) -> Function {
    Closure::<dyn Fn(JsValue)>::new(handler).into_js_value().unchecked_into()
}

/// Has the driver look for work. It is for the handlers of the Worker's events.
pub(crate) type Wake = Rc<dyn Fn()>;

impl Driver {
    pub fn start(
        mut page: Page,
        make: impl FnOnce(&mut Page, Wake) -> Outcome<Box<dyn Play>>,
    ) -> Outcome<Rc<RefCell<Option<Self>>>> {
        page.tell("game", object! { game: messages::game(&page.game)? });
        let this = Rc::new(RefCell::new(None::<Self>));
        let waker = |by_timer: bool| {
            let this = Rc::downgrade(&this);
            move || {
                if let Some(this) = this.upgrade()
                    && let Some(driver) = &mut *this.borrow_mut()
                {
                    if by_timer {
                        driver.timer.fired();
                        driver.busy = false;
                    }
                    driver.run();
                }
            }
        };
        let (play, ring) = (make(&mut page, Rc::new(waker(false)))?, waker(true));
        *this.borrow_mut() =
            Some(Self { page, play, timer: Timer::new(function(move |_| ring())), busy: false, ended: false });
        waker(false)();
        Ok(this)
    }

    pub fn run(&mut self) {
        self.advance();
        self.page.flush();
    }

    /// Carries out a page's call, and answers after the events that follow from it at once.
    pub fn call(&mut self, id: f64, name: &str, arguments: Outcome<Value>) {
        let answer = arguments.and_then(|arguments| match name {
            "query" => self.query(id, &arguments),
            "watch" => {
                self.page.view.watch(&self.page.game, field::<Vec<String>>(&arguments, "watch")?.as_deref());
                self.page.view.requested = true;
                Ok(Some(JsValue::UNDEFINED))
            }
            _ => self.play.call(&mut self.page, id, name, &arguments),
        });
        // A call that takes long starts from the timer, so that those right behind it can take its place.
        self.busy |= name != "query" && matches!(answer, Ok(None));
        self.advance();
        if let Some(answer) = answer.transpose() {
            self.page.reply(id, answer);
        }
        self.page.flush();
    }

    fn query(&mut self, id: f64, arguments: &Value) -> Outcome<Option<JsValue>> {
        let (page, seat) = (&self.page, field(arguments, "seat")?);
        let Some(question) = self.play.refer(page.question(id, arguments)?, seat)? else { return Ok(None) };
        let (name, seat) = (&page.game.queries[question.query].name, seat.or(self.play.seat()).unwrap_or_default());
        page.answer(&question, &self.play.world().query(name, seat, &question.bytes)?).map(Some)
    }

    fn advance(&mut self) {
        if !self.ended
            && let Err(error) = self.try_advance()
        {
            self.page.tell("error", object! { message: error.message, kind: error.kind });
            self.ended = true;
        }
    }

    fn try_advance(&mut self) -> Outcome {
        let next = if self.busy { Next::Now } else { self.play.work(&mut self.page, now() + SLICE)? };
        (self.busy, self.ended) = (matches!(next, Next::Now), matches!(next, Next::Never));
        if let Some(shown) = self.play.shown() {
            // A world that is being played again, as after a repair, is not shown until it is back where it was.
            let view = &self.page.view;
            if !(self.busy && !view.jumped && view.last.is_some_and(|last| shown.turn < last.turn)) {
                self.page.show(self.play.world(), shown)?;
            }
        }
        match next {
            Next::Now => self.timer.wake_by(Duration::ZERO),
            Next::At(time) => self.timer.wake_by(time),
            Next::Idle | Next::Never => Ok(()),
        }
    }
}
