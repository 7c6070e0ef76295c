// The types of the glue that wasm-bindgen writes for each file in `entries/`. Not every one has all the functions.
import type { Assets, Report } from './api.js';
import type { Description } from './world.js';

export default function init(): Promise<unknown>;

export function join(game: Game, save?: Uint8Array): Session;
export function solo(game: Game, save?: Uint8Array): Session;
export function replay(game: Game, file?: Uint8Array): Session;
export function survey(file: Uint8Array, relay?: string): Assets & { game: string; reports: Report[] };

export class Game {
  constructor(options: unknown, module: Uint8Array, packs: Uint8Array[]);
  static digest(bytes: Uint8Array): string;
  describe(): Description;
}

export class Session {
  call(id: number, name: string, named: unknown): void;
  requestFrame(): void;
}
