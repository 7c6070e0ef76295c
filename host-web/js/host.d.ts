// The types of the glue that wasm-bindgen writes for `src/session.rs`.
export default function init(): Promise<unknown>;

export class Session {
  constructor(options: string, module: Uint8Array, packs: Uint8Array[], save: Uint8Array | undefined, post: (message: any) => void);
  static assetsOf(save: Uint8Array): string;
  send(command: string): number;
  query(name: string, question: string): string;
  control(name: string, args: string): void;
  chat(text: string, to: string): void;
  signal(bytes: Uint8Array, to: string): void;
  save(): Uint8Array;
  requestFrame(): void;
  leave(): void;
}
