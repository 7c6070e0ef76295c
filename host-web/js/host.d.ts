// The types of the glue that wasm-bindgen writes for `src/session.rs`.
export default function init(): Promise<unknown>;

export class Session {
  constructor(module: Uint8Array, url: string, options: string, post: (message: any) => void);
  send(command: string): number;
  query(name: string, question: string): string;
  requestFrame(): void;
  leave(): void;
}
