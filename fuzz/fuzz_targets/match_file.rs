#![no_main]

phalanx_fuzz::program!(match_file);
