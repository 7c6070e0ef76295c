//! The relay's routes.

mod admin;
mod archive;
mod asker;
mod listing;
mod order;
mod origin;
mod reply;

use std::{io::Read, net::IpAddr, sync::Arc};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::{HeaderMap, Method, Request, StatusCode, body::Incoming, header};
use percent_encoding::percent_decode_str;
use phalanx_netcode::{Denial, DenialKind, Digest, limits::check_name, wire::Down};
use serde_json::json;

use self::{
    asker::Asker,
    origin::Origin,
    reply::{NO_STORE, Problem, Reply, TEXT, media_type, reply},
};
use crate::{
    Key, STOPPING, Shared,
    addresses::{self, FORWARDED_FOR, Held, Place, Rationed, Scope},
    connection::Caller,
    disk,
    limits::CHEAP_ROOMS,
    lock,
    resource::MAX_COMPRESSED_BYTES,
    rooms::Listing,
};

const IMMUTABLE: &str = "public, max-age=31536000, immutable";

const FOREIGN: &str = "this relay does not serve pages of that origin";

/// What a connection becomes once its response has gone out.
pub(crate) struct Upgrade {
    pub room: String,
    pub address: IpAddr,
    /// Its place among the connections of its forwarded address.
    pub forwarded: Option<Place>,
    /// What to say in place of letting it in.
    pub refusal: Option<Down>,
}

/// A request, with what the relay knows of who made it.
struct Call<'a> {
    shared: &'a Arc<Shared>,
    caller: &'a Caller,
    address: IpAddr,
}

pub(crate) async fn respond(shared: &Arc<Shared>, caller: &Caller, request: Request<Incoming>) -> Reply {
    let address = addresses::forwarded(&shared.config.proxies, caller.peer, request.headers());
    let (call, origin) = (Call { shared, caller, address }, Origin::of(request.headers(), &shared.config.origins));
    let forwarded = caller.is_proxy.then(|| shared.addresses.take(Held::Connection, address, Scope::Address));
    let (forwarded, over) = match forwarded.transpose() {
        Ok(place) => (place, caller.over.clone()),
        Err(over) => {
            shared.metrics.refused(over.limit, address);
            (None, Some(over))
        }
    };
    let foreign = matches!(origin, Origin::Foreign);
    if foreign {
        shared.metrics.refused("origin", address);
    }
    let (path, is_over) = (request.uri().path(), over.is_some());
    let is_admin = path.starts_with("/admin/") && shared.config.admin.is_some();
    let served = if path.starts_with("/rooms/") && hyper_tungstenite::is_upgrade_request(&request) {
        let refusal = foreign.then(|| Down::Denied(Denial::new(DenialKind::Other, FOREIGN)));
        call.upgrade(request, forwarded, refusal.or(over.map(|over| Down::Retry(over.reason))))
    } else {
        // An operator needs these two most when the relay is at its limit.
        let served = match over.filter(|_| !matches!(path, "/healthz" | "/metrics")) {
            Some(over) => Err(over.into()),
            None if foreign => Err(Problem::new(StatusCode::FORBIDDEN, FOREIGN)),
            None if is_admin => Box::pin(admin::respond(&call, request)).await,
            None => call.route(&request.map(drop)).await,
        };
        // The place is held for as long as the body is being sent.
        served.map(|response| response.map(|body| body.map_err(move |error| (error, &forwarded).0).boxed_unsync()))
    };
    let mut response = served.unwrap_or_else(|Problem(status, text)| match is_admin {
        true => reply::json(status, &json!({ "error": text })),
        false => reply(status, TEXT, NO_STORE, text.into()),
    });
    match response.status() {
        StatusCode::SWITCHING_PROTOCOLS => return response,
        StatusCode::UNAUTHORIZED => {
            reply::add(&mut response, header::WWW_AUTHENTICATE, if is_admin { "Bearer" } else { "Phalanx" })
        }
        StatusCode::INTERNAL_SERVER_ERROR => _ = shared.metrics.store_errors.inc(),
        _ => {}
    }
    if is_over {
        reply::add(&mut response, header::CONNECTION, "close");
    }
    origin.mark(&mut response);
    response
}

fn decode(text: &str) -> Result<String, Problem> {
    percent_decode_str(text).decode_utf8().map(String::from).map_err(|_| Problem::bad("the path is not UTF-8"))
}

fn room_name(name: String) -> Result<String, Problem> {
    check_name("a room's name", &name).map(|()| name).map_err(Problem::bad)
}

impl Call<'_> {
    fn upgrade(
        &self,
        request: Request<Incoming>,
        forwarded: Option<Place>,
        refusal: Option<Down>,
    ) -> Result<Reply, Problem> {
        let room = room_name(decode(&request.uri().path()["/rooms/".len()..])?)?;
        let malformed = |problem: &dyn ToString| {
            Problem::bad(format!("the websocket handshake is malformed: {}", problem.to_string()))
        };
        if request.method() != Method::GET {
            return Err(malformed(&"it is no GET"));
        }
        // The connection takes the stream from hyper itself, so that none of hyper's buffers stay with the link.
        let (response, _) = hyper_tungstenite::upgrade(request, None).map_err(|problem| malformed(&problem))?;
        *lock(&self.caller.upgrade) = Some(Upgrade { room, address: self.address, forwarded, refusal });
        Ok(response.map(|_| reply::body(Bytes::new())))
    }

    async fn route(&self, request: &Request<()>) -> Result<Reply, Problem> {
        match *request.method() {
            Method::GET | Method::HEAD => {}
            Method::OPTIONS => return Ok(origin::preflight()),
            _ if request.uri().path().starts_with("/admin/") => return Err(Problem::not_found("the admin API is off")),
            _ => return Err(Problem::new(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served")),
        }
        let (shared, headers, path) = (self.shared, request.headers(), decode(request.uri().path())?);
        let (path, asker) =
            (path.strip_prefix('/').unwrap_or(&path), || Asker::new(shared, self.address, request.uri(), headers));
        let file_in = |folder| path.strip_prefix(folder).and_then(|file: &str| file.strip_suffix(".phx"));
        let module = path.strip_prefix("modules/").and_then(|file| file.strip_suffix(".wasm"));
        if let Some(room) = path.strip_prefix("rooms/") {
            return self.look_up(room_name(room.into())?, asker()).await;
        } else if let Some(digest) = module.or(path.strip_prefix("packs/")).and_then(|digest| digest.parse().ok()) {
            return self.asset(digest, media_type(path), headers).await;
        } else if let Some(id) = file_in("matches/").and_then(|id| id.parse().ok()) {
            return self.archive(asker(), move |shared, asker| archive::journal(shared, asker, id)).await;
        } else if let Some(name) = file_in("reports/").and_then(|name| name.parse().ok()) {
            return self.archive(asker(), move |shared, asker| archive::report(shared, asker, name)).await;
        }
        let index = (path.is_empty() || path.ends_with('/')).then(|| format!("{path}index.html"));
        match index.as_deref().unwrap_or(path) {
            "matches.json" => self.archive(asker(), archive::matches).await,
            "reports.json" => self.archive(asker(), archive::reports).await,
            // Thousands of rooms take milliseconds to list, and turns must not wait for that.
            "rooms.json" if shared.rooms.count() > CHEAP_ROOMS => self.archive(asker(), rooms).await,
            "rooms.json" => ask(shared, asker(), rooms),
            "games.json" => Ok(reply(StatusCode::OK, media_type(path), "no-cache", shared.site().games())),
            "relay.json" => {
                let (referee, tickets) = (shared.config.referees.is_some(), shared.config.tickets.as_ref());
                let tickets = tickets.map_or("off", |tickets| if tickets.required { "required" } else { "optional" });
                Ok(reply::json(StatusCode::OK, &json!({ "referee": referee, "tickets": tickets })))
            }
            "healthz" if *shared.stopping.borrow() => Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, STOPPING)),
            "healthz" if shared.disk.is_full() => Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, disk::FULL)),
            "healthz" => Ok(reply(StatusCode::OK, TEXT, NO_STORE, "ok".into())),
            "metrics" => self.metrics(headers),
            path => {
                let file = shared.site().file(path).ok_or(Problem::not_found("there is no such page"))?;
                Ok(reply::resource(&file, media_type(path), "no-cache", headers).await)
            }
        }
    }

    fn metrics(&self, headers: &HeaderMap) -> Result<Reply, Problem> {
        // Through a proxy that is not listed, the whole world would seem to be on this machine.
        let disguised =
            !self.caller.is_proxy && (headers.contains_key(FORWARDED_FOR) || headers.contains_key(header::FORWARDED));
        let near = !disguised && addresses::is_within(&self.shared.config.metrics_from, self.address);
        if !near && !admin::is_admin(self, headers)? {
            return Err(Problem::new(StatusCode::FORBIDDEN, "the metrics are not served to your address"));
        }
        let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        Ok(reply(StatusCode::OK, media_type, NO_STORE, self.shared.metrics.text().into()))
    }

    async fn look_up(&self, name: String, asker: Asker) -> Result<Reply, Problem> {
        let (shared, catalog) = (self.shared, &self.shared.catalog);
        let answer = |allowed, row| match allowed {
            true => Ok(reply::json(StatusCode::OK, &row)),
            false => Err(Problem::new(StatusCode::UNAUTHORIZED, "the room is private")),
        };
        let booking = catalog.booking(&name).filter(|booking| catalog.find(booking.id()).is_none());
        if let Some(live) = shared.rooms.find(&name) {
            ask(shared, asker, |shared, asker| {
                answer(asker.may_see(shared, &name, &live)?, listing::live(&name, &live.info))
            })
        } else if let Some(booking) = booking {
            let booked = Listing { info: booking.info(), secrets: Some(booking.secrets()) };
            let row = listing::booked(shared, &name, &booked.info);
            ask(shared, asker, |shared, asker| answer(asker.may_see(shared, &name, &booked)?, row))
        } else if let Some(stored) = catalog.newest(&name).filter(|stored| !stored.closed) {
            let needs_store = asker.needs_store(shared, &stored);
            let read = move |shared: &Shared, asker: &mut Asker| {
                answer(asker.may_read(shared, &stored)?, listing::stored(shared, &stored.facts))
            };
            if needs_store { self.archive(asker, read).await } else { ask(shared, asker, read) }
        } else {
            Err(Problem::not_found("there is no such room"))
        }
    }

    async fn asset(&self, digest: Digest, media_type: &'static str, headers: &HeaderMap) -> Result<Reply, Problem> {
        let open = move |shared: &Shared| -> Result<_, Problem> {
            shared.catalog.store.read(Key::Asset(digest))?.ok_or(Problem::not_found("there is no such module or pack"))
        };
        let known = self.shared.site().assets.get(&digest).cloned().or_else(|| self.shared.uploads.get(digest));
        let found = match known {
            Some(asset) => Ok(asset),
            None => {
                self.shared.addresses.spend(self.address, Rationed::StoreRequests)?;
                let load = move |shared: &Shared| {
                    let (item, mut file) = open(shared)?;
                    if item.bytes > MAX_COMPRESSED_BYTES as u64 {
                        return Ok(Err((item, file)));
                    }
                    let mut bytes = Vec::with_capacity(item.bytes as usize);
                    file.read_to_end(&mut bytes)?;
                    shared.uploads.add(digest, bytes.into()).map_or_else(|| open(shared).map(Err), |kept| Ok(Ok(kept)))
                };
                self.read(load).await?
            }
        };
        Ok(match found {
            Ok(asset) => reply::resource(&asset, media_type, IMMUTABLE, headers).await,
            Err(file) => reply::download(file, media_type, IMMUTABLE),
        })
    }

    async fn archive(
        &self,
        asker: Asker,
        read: impl FnOnce(&Shared, &mut Asker) -> Result<Reply, Problem> + Send + 'static,
    ) -> Result<Reply, Problem> {
        self.shared.addresses.spend(self.address, Rationed::StoreRequests)?;
        self.read(move |shared| ask(shared, asker, read)).await
    }

    /// Reads the store, on a thread that may block, once it is this request's turn.
    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Shared) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (shared, wait) = (self.shared, self.shared.limits().room.handshake);
        let Ok(turn) = tokio::time::timeout(wait, shared.request_readers.clone().acquire_owned()).await else {
            shared.metrics.refused("store_readers", self.address);
            return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "too many requests wait for the store"));
        };
        // The turn goes with the work, which does not stop if the asker hangs up.
        shared.blocking(move |shared| Ok((read(shared), turn).0)).await?
    }
}

fn ask(
    shared: &Shared,
    mut asker: Asker,
    answer: impl FnOnce(&Shared, &mut Asker) -> Result<Reply, Problem>,
) -> Result<Reply, Problem> {
    let reply = answer(shared, &mut asker);
    asker.finish(shared);
    reply
}

fn rooms(shared: &Shared, asker: &mut Asker) -> Result<Reply, Problem> {
    let mut rows = Vec::new();
    for (name, room) in shared.rooms.list() {
        if asker.may_list(shared, &name, room.info.locked) && asker.may_see(shared, &name, &room)? {
            rows.push(listing::live(&name, &room.info));
        }
    }
    Ok(reply::json(StatusCode::OK, &rows.into()))
}
