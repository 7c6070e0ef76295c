//! The room's end of a bulk link.

use std::sync::Arc;

use super::{Action, Cause, Link, Peer, Phase, Role, Room};
use crate::{
    Denial, DenialKind, Digest, Token,
    bulk::{Packed, credit_after},
    file::Snapshot,
    limits::CREDIT_PIECES,
    wire::{Cargo, Down, Want},
};

pub(super) struct Transfer {
    /// The main link of the client that opened it.
    pub owner: Link,
    pub flow: Flow,
}

pub(super) enum Flow {
    /// What is going out, and how many of its pieces have gone.
    Out(Outgoing, usize),
    In(Cargo, Packed),
}

pub(super) enum Outgoing {
    Snapshot(Arc<Snapshot>),
    Repair(Arc<Packed>),
}

impl Flow {
    /// The pieces that `credit` allows.
    pub fn grant(&mut self, credit: u32) -> Result<Vec<Down>, &'static str> {
        let Self::Out(outgoing, sent) = self else { return Err("credit came from a sender") };
        let packed = match outgoing {
            Outgoing::Snapshot(snapshot) => &snapshot.packed,
            Outgoing::Repair(packed) => &**packed,
        };
        let pieces = packed.pieces.iter().skip(*sent).take(credit.min(CREDIT_PIECES) as usize);
        let pieces: Vec<_> = pieces.cloned().map(Down::Piece).collect();
        *sent += pieces.len();
        Ok(pieces)
    }

    /// Takes a piece, and returns any credit for more.
    pub fn receive(&mut self, piece: Vec<u8>) -> Result<Vec<Down>, &'static str> {
        let Self::In(_, packed) = self else { return Err("a piece came from a receiver") };
        packed.push(piece)?;
        Ok(credit_after(packed.pieces.len()).map(Down::Credit).into_iter().collect())
    }

    pub fn has_arrived(&self) -> bool {
        matches!(self, Self::In(_, packed) if packed.is_whole())
    }
}

impl Room {
    /// Makes a link the bulk link of the member with this token, if the room expects what it brings or asks for.
    pub(super) fn attach(&mut self, link: Link, token: Token, cargo: Option<(Cargo, u64)>) -> Result<(), Denial> {
        let token = token.digest();
        let flow = |owner: Link| match (cargo, &self.phase) {
            (None, Phase::Play(play)) => {
                let snapshot = play.snapshot_for(owner).map(Outgoing::Snapshot);
                snapshot.or_else(|| play.pieces_for(owner).map(Outgoing::Repair)).map(|what| Flow::Out(what, 0))
            }
            (None, _) => None,
            (Some((cargo, len)), phase) => {
                let wanted = match (cargo, phase) {
                    (Cargo::Asset(digest), _) => self.missing.as_ref()?.contains(&digest),
                    (Cargo::Snapshot(..), Phase::Play(play)) => play.is_asking(owner),
                    (Cargo::Pieces(case), Phase::Play(play)) => play.awaits_pieces(owner, case),
                    (Cargo::Tail | Cargo::Save, Phase::Recovery(recovery)) => recovery.is_asking(owner),
                    _ => false,
                };
                wanted.then(|| Flow::In(cargo, Packed::expecting(len)))
            }
        };
        // The referee's token is no secret, so only its own links count for it.
        let owners = self.links.peers.keys().copied().filter(|owner| owner.is_referee() == link.is_referee());
        let owners = owners.filter(|&owner| self.links.member(owner).is_some_and(|member| member.token == token));
        let transfer = owners.rev().find_map(|owner| Some(Transfer { owner, flow: flow(owner)? }));
        let transfer = transfer.ok_or("the room does not expect this transfer")?;
        cargo.into_iter().try_for_each(|(cargo, len)| self.check_size(transfer.owner, cargo, len))?;
        self.links.bulk_of(transfer.owner).into_iter().for_each(|earlier| self.links.close(earlier, Cause::Done));
        if cargo.is_some() {
            self.links.send(link, &Down::Credit(CREDIT_PIECES));
        }
        self.links.peers.entry(link).and_modify(|peer| peer.role = Role::Bulk(transfer));
        self.deliver_if_whole(link);
        Ok(())
    }

    /// Refuses what is too large, and tells the player, who never sees a bulk link's last words.
    fn check_size(&mut self, owner: Link, cargo: Cargo, len: u64) -> Result<(), Denial> {
        let (what, limit) = match cargo {
            Cargo::Asset(_) => ("module or pack", self.links.limits.asset_bytes),
            _ => ("snapshot", self.links.limits.snapshot_bytes),
        };
        if len <= limit {
            return Ok(());
        }
        let denial =
            Denial::new(DenialKind::Limit, format!("the {what} has {len} bytes, and this relay takes {limit}"));
        match cargo {
            Cargo::Asset(digest) => _ = self.missing.get_or_insert_default().remove(&digest),
            // Without it the room cannot open, and would only ask again.
            Cargo::Save | Cargo::Tail => self.remove(owner, Cause::Denied(denial.clone())),
            _ => {}
        }
        self.links.send(owner, &Down::Notice(denial.reason.clone()));
        Err(denial)
    }

    pub(super) fn deliver_if_whole(&mut self, link: Link) {
        let arrived = |peer: &&mut Peer| matches!(&peer.role, Role::Bulk(transfer) if transfer.flow.has_arrived());
        let role =
            self.links.peers.get_mut(&link).filter(arrived).map(|peer| std::mem::replace(&mut peer.role, Role::Silent));
        let Some(Role::Bulk(Transfer { owner, flow: Flow::In(cargo, packed) })) = role else { return };
        self.links.close(link, Cause::Done);
        let delivered = match (cargo, &mut self.phase) {
            (Cargo::Asset(digest), _) => self.keep(digest, &packed),
            (Cargo::Snapshot(entries, print), Phase::Play(play)) => {
                play.deliver(owner, entries, print, packed);
                Ok(())
            }
            (Cargo::Pieces(case), Phase::Play(play)) => {
                play.deliver_pieces(self.now, owner, case, packed, &mut self.links);
                Ok(())
            }
            (Cargo::Tail | Cargo::Save, Phase::Recovery(recovery)) => {
                let delivered = recovery.deliver(&self.name, owner, cargo, &packed, &mut self.links);
                delivered.map(|()| self.admit_all())
            }
            _ => Ok(()),
        };
        delivered.unwrap_or_else(|reason| self.remove(owner, Cause::Denied(reason.into())));
    }

    fn keep(&mut self, digest: Digest, packed: &Packed) -> Result<(), String> {
        let bytes =
            packed.unpack().filter(|bytes| Digest::of(bytes) == digest).ok_or("an asset does not have its digest")?;
        self.missing.get_or_insert_default().remove(&digest);
        self.links.actions.push_back(Action::Keep(digest, bytes));
        Ok(())
    }

    pub(super) fn ask_for_assets(&mut self) {
        let supplier = self.links.members().find(|(_, member)| member.admitted && member.join.has_assets);
        if let Some(link) = supplier.map(|(link, _)| link).filter(|&link| self.links.bulk_of(link).is_none()) {
            self.missing.iter().flatten().for_each(|&digest| self.links.send(link, &Down::Wanted(Want::Asset(digest))));
        }
    }
}
