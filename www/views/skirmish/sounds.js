// Small sounds, made by oscillators and noise.

/**
 * A sound's notes. Each has a wave, a first and last pitch in hertz, a length in seconds, a volume and a delay.
 * @satisfies {Record<string, [OscillatorType | 'noise', number, number, number, number, number?][]>}
 */
const SOUNDS = {
  select: [['triangle', 520, 700, 0.07, 0.2]],
  order: [['triangle', 420, 300, 0.09, 0.25]],
  refuse: [['square', 150, 110, 0.16, 0.08]],
  chop: [['noise', 900, 400, 0.07, 0.5], ['sine', 210, 120, 0.06, 0.25]],
  mine: [['triangle', 1900, 1800, 0.09, 0.08], ['noise', 3000, 2000, 0.03, 0.2]],
  clash: [['noise', 4200, 2200, 0.09, 0.3], ['square', 1250, 1150, 0.06, 0.025]],
  arrow: [['noise', 1200, 3600, 0.14, 0.2]],
  death: [['sawtooth', 190, 70, 0.2, 0.07]],
  crash: [['noise', 500, 50, 0.9, 1.5]],
  ready: [['triangle', 523, 523, 0.14, 0.2], ['triangle', 784, 784, 0.3, 0.2, 0.11]],
  alarm: [['sawtooth', 220, 225, 0.25, 0.08], ['sawtooth', 294, 290, 0.5, 0.08, 0.22]],
  victory: [['triangle', 392, 392, 0.2, 0.3], ['triangle', 523, 523, 0.2, 0.3, 0.16], ['triangle', 659, 659, 0.2, 0.3, 0.32], ['triangle', 784, 784, 1, 0.3, 0.48]],
  defeat: [['triangle', 311, 311, 0.4, 0.3], ['triangle', 262, 262, 0.4, 0.3, 0.35], ['triangle', 196, 190, 1.1, 0.3, 0.7]],
};
/** @typedef {keyof typeof SOUNDS} Sound */

/** The least time between two of one sound, in seconds, so that a battle is a murmur and not a roar. */
const SPACING = 0.11;
const MUTED_KEY = 'phalanx skirmish muted';

export class Sounds {
  #muted = false;
  /** @type {AudioContext | undefined} */
  #audio;
  /** @type {AudioBuffer | null} */
  #noise = null;
  /** @type {Partial<Record<Sound, number>>} */
  #last = {};

  /** @param {AbortSignal} signal Ends it. */
  constructor(signal) {
    try {
      this.#muted = localStorage.getItem(MUTED_KEY) === 'true';
    } catch {
      // Without storage the choice lasts as long as the page.
    }
    // Browsers allow sound only after a gesture.
    for (const type of ['pointerup', 'keydown']) addEventListener(type, () => this.#wake(), { signal });
    signal.addEventListener('abort', () => this.#audio?.close());
  }

  get muted() {
    return this.#muted;
  }

  set muted(muted) {
    this.#muted = muted;
    this.#wake();
    try {
      localStorage.setItem(MUTED_KEY, String(muted));
    } catch {
      // As above.
    }
  }

  #wake() {
    if (this.#muted || !globalThis.AudioContext) return;
    if (this.#audio) return void this.#audio.resume();
    const audio = (this.#audio = new AudioContext());
    this.#noise = audio.createBuffer(1, audio.sampleRate, audio.sampleRate);
    this.#noise.copyToChannel(new Float32Array(audio.sampleRate).map(() => Math.random() * 2 - 1), 0);
  }

  /** @param {Sound} name */
  play(name, loudness = 1) {
    const audio = this.#audio;
    if (this.#muted || audio?.state !== 'running' || audio.currentTime < (this.#last[name] ?? -1) + SPACING) return;
    this.#last[name] = audio.currentTime;
    const detune = 0.96 + Math.random() * 0.08;
    for (const [wave, first, last, length, volume, delay = 0] of SOUNDS[name]) {
      const start = audio.currentTime + delay;
      const tone = wave === 'noise' ? new BiquadFilterNode(audio, { type: 'bandpass' }) : new OscillatorNode(audio, { type: wave });
      const source = tone instanceof OscillatorNode ? tone : new AudioBufferSourceNode(audio, { buffer: this.#noise });
      const level = new GainNode(audio);
      tone.frequency.setValueAtTime(first * detune, start).exponentialRampToValueAtTime(last * detune, start + length);
      level.gain.setValueAtTime(volume * loudness * 0.6, start).exponentialRampToValueAtTime(0.001, start + length);
      if (source !== tone) source.connect(tone);
      tone.connect(level).connect(audio.destination);
      source.start(start);
      source.stop(start + length);
    }
  }
}
