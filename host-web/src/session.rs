//! What `js/worker.js` calls, directly or through the functions in `entries/`.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use js_sys::Uint8Array;
use phalanx_core::{Simulation, abi::Module};
use phalanx_netcode::{
    Digest, GameId, Mirror, Opening, PackId,
    file::{Reader, Record},
};
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::{
    Failure, Outcome,
    driver::{Driver, Play, Wake},
    instance::BrowserInstance,
    js,
    live::Live,
    messages, options,
    page::Page,
    replay::Replay,
    solo::Solo,
};

/// A match or a replay. It posts everything that happens to the page, as lists of plain objects with a `type`.
#[wasm_bindgen]
pub struct Session(Rc<RefCell<Option<Driver>>>);

/// The digest of `bytes`, unless another was asked for.
fn checked(what: &str, bytes: &[u8], wanted: &Value) -> Outcome<Digest> {
    let digest = Digest::of(bytes);
    match wanted.as_str().filter(|&wanted| digest.to_string() != wanted) {
        Some(wanted) => Err(format!("{what}'s digest is {digest}, but {wanted} was asked for").into()),
        None => Ok(digest),
    }
}

/// The game, module and packs that a match file was played with, and its reports, which need none of them. `relay` is
/// the one that serves the file as a report.
pub fn survey(file: &[u8], relay: Option<&str>) -> Result<JsValue, JsError> {
    let file = Reader::open(file).map_err(|error| JsError::new(&format!("the file cannot be read: {error}")))?;
    let found = messages::assets(&file.header().game);
    let reports = file.filter_map(|record| match record {
        Ok(Record::Report(report)) => Some(messages::report(&report, relay)),
        _ => None,
    });
    js::set(&found, "reports", &js::list(reports));
    Ok(found)
}

#[wasm_bindgen]
impl Session {
    /// Carries out a page's call. A `reply` with this id follows.
    pub fn call(&self, id: f64, name: &str, named: &JsValue) {
        self.0.borrow_mut().iter_mut().for_each(|driver| driver.call(id, name, js::read(named)));
    }

    /// Asks for the next frame.
    #[wasm_bindgen(js_name = requestFrame)]
    pub fn request_frame(&self) {
        if let Some(driver) = &mut *self.0.borrow_mut() {
            driver.page.view.requested = true;
            driver.run();
        }
    }
}

/// A module that has been checked and started, with its packs and the page's options.
#[wasm_bindgen]
pub struct Game {
    page: Page,
    parts: Parts,
}

struct Parts {
    world: Box<dyn Simulation>,
    id: GameId,
    options: Value,
    /// The module and the packs.
    assets: Vec<Arc<[u8]>>,
}

#[wasm_bindgen]
impl Game {
    /// `options` are those of `join`, `solo` or `openReplay`, with the relay, the session and the digests of `module`
    /// and `packs` filled in.
    #[wasm_bindgen(constructor)]
    pub fn new(options: &JsValue, module: Vec<u8>, packs: Vec<Uint8Array>) -> Result<Game, JsError> {
        let packs = packs.iter().map(Uint8Array::to_vec).collect();
        js::read(options).and_then(|options| Self::open(options, module, packs)).map_err(Failure::thrown)
    }

    /// What the game says about itself.
    pub fn describe(&self) -> Result<JsValue, JsError> {
        messages::game(&self.page.game).map_err(Failure::thrown)
    }

    /// The digest of a module or pack. Browsers offer SHA-256 only to pages that came over HTTPS.
    pub fn digest(bytes: &[u8]) -> String {
        Digest::of(bytes).to_string()
    }
}

impl Game {
    fn open(options: Value, module: Vec<u8>, packs: Vec<Vec<u8>>) -> Outcome<Self> {
        let digest = checked("the module", &module, &options["module"])?;
        let mut world: Box<dyn Simulation> = Box::new(Module::new(BrowserInstance::new(&module)?));
        let mut page = Page::new(world.describe()?);
        let mut id = GameId::new(&page.game, digest);
        for (index, bytes) in packs.iter().enumerate() {
            let listed = &options["packs"][index];
            let name = options::read("a pack's name", &listed["name"])?;
            id.packs.push(PackId { digest: checked(&format!("the pack {name}"), bytes, &listed["digest"])?, name });
        }
        world.use_packs(&packs)?;
        page.tell_data(&mut world)?;
        page.view.watch(&page.game, options::field::<Vec<String>>(&options, "watch")?.as_deref());
        let assets = [module].into_iter().chain(packs).map(Arc::from).collect();
        Ok(Self { page, parts: Parts { world, id, options, assets } })
    }

    /// Joins a room, or creates it.
    pub fn join(self) -> Result<Session, JsError> {
        self.connect(None, false)
    }

    /// The same as a thin client. The game is only asked about itself.
    pub fn join_thin(mut self) -> Result<Session, JsError> {
        self.parts.world = Box::new(Mirror::new(self.parts.world).map_err(|fault| Failure::from(fault).thrown())?);
        self.connect(None, true)
    }

    /// Opens a room with a save.
    pub fn resume(self, save: &[u8]) -> Result<Session, JsError> {
        let opening = options::resumption(&self.parts.options["resume"], save).map_err(Failure::thrown)?;
        self.connect(Some(opening), false)
    }

    /// Starts a solo match, or goes on from a save.
    pub fn solo(self, save: Option<&[u8]>) -> Result<Session, JsError> {
        self.start(|page, Parts { world, id, options, .. }, _| {
            Ok(Box::new(Solo::new(page, world, id, &options, save)?))
        })
    }

    /// Opens a replay.
    pub fn replay(self, file: Vec<u8>) -> Result<Session, JsError> {
        self.start(|page, Parts { world, id, .. }, _| Ok(Box::new(Replay::new(page, world, &id, file)?)))
    }

    fn connect(self, opening: Option<Opening>, thin: bool) -> Result<Session, JsError> {
        self.start(|page, Parts { world, id, options, assets }, wake| {
            let mut config = options::config(&options, id, &page.game)?;
            (config.assets, config.opening) = (assets, opening.unwrap_or(config.opening));
            config.wish.thin = thin;
            Ok(Box::new(Live::new(world, config, wake)?))
        })
    }

    fn start(self, make: impl FnOnce(&mut Page, Parts, Wake) -> Outcome<Box<dyn Play>>) -> Result<Session, JsError> {
        Driver::start(self.page, |page, wake| make(page, self.parts, wake)).map(Session).map_err(Failure::thrown)
    }
}
