#![no_main]

phalanx_fuzz::program!(snapshot);
