// The types of the glue that wasm-bindgen writes for `src/session.rs`.
import type { Assets, Report } from './api.js';
import type { Description } from './world.js';

export default function init(): Promise<unknown>;

export class Session {
  constructor(mode: string, options: unknown, module: Uint8Array, packs: Uint8Array[], file: Uint8Array | undefined);
  static describe(module: Uint8Array): Description;
  static survey(file: Uint8Array, relay?: string): Assets & { game: string; reports: Report[] };
  static digest(bytes: Uint8Array): string;
  call(id: number, name: string, named: unknown): void;
  requestFrame(): void;
}
