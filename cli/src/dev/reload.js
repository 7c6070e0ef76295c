// `phalanx dev` puts this into every page. It takes the page to each new build, and shows the error of one that failed.

/** @typedef {{ room?: string, address?: string, error?: string | null }} Build */

const POLL_MILLIS = 300;
/** A request to a relay that hangs must not end the polling. */
const GIVE_UP_MILLIS = 5000;
/** The build is kept over a reload, as the next may come before the page has asked again. */
const RELOADED_FOR = 'phalanx.dev.build';

const overlay = Object.assign(document.createElement('pre'), { id: 'phalanx-dev-error', role: 'alert', tabIndex: 0 });
overlay.style.cssText = `position: fixed; inset: 0; z-index: 2147483647; box-sizing: border-box; width: auto; height: auto; margin: 0;
  padding: 24px; border: 0; overflow: auto; background: #1c0f12f2; color: #ffd9d6; font: 14px/1.45 ui-monospace, monospace; text-align: left`;

/** @param {Build['error']} error */
function showError(error) {
  if (!error) return overlay.remove();
  // Writing the same text again would undo a selection.
  if (overlay.textContent !== error) overlay.textContent = error;
  if (overlay.isConnected) return;
  document.documentElement.append(overlay);
  // Only a popover lies over a modal dialog.
  overlay.popover = 'manual';
  overlay.showPopover?.();
}

/** A page's own "leave this page?" would keep it on the old build. Its listeners cannot be found, so they are disarmed. */
function disarmPrompt() {
  window.onbeforeunload = null;
  Object.defineProperties(BeforeUnloadEvent.prototype, { preventDefault: { value() {} }, returnValue: { set() {} } });
}

/** The room of a build that this page plays in, and any mark of a rematch. The viewers name a room without being in it. */
function ownRoom() {
  const room = /\/(replay|desync)\.html$/.test(location.pathname) ? null : new URLSearchParams(location.search).get('room');
  const [, built, rematch] = /^(dev-[0-9a-f]{6})(~\w+)?$/.exec(room ?? '') ?? [];
  return { built, rematch };
}

/** A build's address, with the keys that the player has added to this page's. @param {string} address @param {Build} [before] */
function withOwnKeys(address, before) {
  const [next, given] = [address, before?.address ?? address].map((path) => new URL(path, location.href));
  const { rematch } = ownRoom();
  for (const [key, value] of new URLSearchParams(location.search)) {
    // A rematch spells out the old rules and settings, which would hide the new.
    const own = rematch ? key === 'name' : !given.searchParams.has(key);
    if (own && !next.searchParams.has(key)) next.searchParams.set(key, value);
  }
  return next;
}

/** @returns {Promise<Build | undefined>} None while the relay is down. */
async function latestBuild() {
  try {
    const response = await fetch('/games.json', { cache: 'no-store', signal: AbortSignal.timeout(GIVE_UP_MILLIS) });
    return (await response.json()).find((/** @type {{ dev?: Build }} */ game) => game.dev)?.dev;
  } catch {
    return undefined;
  }
}

/** @param {Build} [before] The build that this page has seen. */
async function poll(before) {
  const build = await latestBuild();
  if (build) showError(build.error);
  const { built } = ownRoom();
  if (build?.address && (location.pathname === '/dev/' || (built && built !== build.room))) {
    disarmPrompt();
    location.replace(withOwnKeys(build.address, before));
  } else if (build && before && build.room !== before.room) {
    disarmPrompt();
    sessionStorage.setItem(RELOADED_FOR, JSON.stringify(build));
    location.reload();
  } else {
    setTimeout(poll, POLL_MILLIS, build ?? before);
  }
}

const reloadedFor = sessionStorage.getItem(RELOADED_FOR);
sessionStorage.removeItem(RELOADED_FOR);
poll(reloadedFor ? JSON.parse(reloadedFor) : undefined);
