// The other builds of the host. Each has a part of what `host.d.ts` declares.
declare module '*/host_thin.js';
declare module '*/host_solo.js';
declare module '*/host_files.js';
