//! Settings of the feed decoder.

use super::record;
use crate::Link;
use crate::feed::{OFFSET_BITS, PASSES};

record! {
    /// Which datagrams are the feed's, and how its messages lie in them.
    Filter(_engine) from 0 {
        /// Their destination, or 0 for any.
        address: 32,
        /// Their destination port, or 0 for any.
        port: 16,
        /// Each message follows its length. Otherwise a datagram is one message.
        prefixed: 1,
        /// A datagram starts with a session, a sequence number and a count.
        sequenced: 1,
        /// That header is IEX-TP's, and not MoldUDP64's.
        iex: 1,
        /// A gap is counted, and does not stop the decoder.
        counts_gaps: 1,
        /// The checksums of IPv4 and UDP are not checked.
        ignores_checksums: 1,
    }
}

record! {
    /// The messages with one first byte.
    MessageType(_engine) from 0 {
        /// A shorter one is an error. 0 if they are passed over.
        least_bytes: OFFSET_BITS + 1,
        /// Their passes run from this one to the next that is a last.
        first_pass: PASSES.ilog2(),
    }
}

record! {
    /// One reading of a message, 8 bytes a step, which gives one beat.
    Pass(engine) from 0 {
        /// The byte at which it starts.
        first_byte: OFFSET_BITS,
        /// Its steps, less one.
        last_step: OFFSET_BITS - 3,
        /// The beat's stream.
        tid: Link::new(engine).tid_bits,
        /// The beat is a tick: one of the earlier beats of a wide row.
        is_tick: 1,
        /// The message has no further pass.
        is_last: 1,
    }
}

record! {
    /// The field that makes one word of a pass's beat.
    Cut(_engine) from 0 {
        /// From the pass's first byte.
        offset: OFFSET_BITS,
        /// At most 8. With none, the word is 0.
        bytes: 4,
        /// It is in two's complement.
        is_signed: 1,
        /// Its lowest byte comes first.
        is_little: 1,
        /// It loses its trailing spaces and NULs, and must otherwise be ASCII with no NUL.
        is_text: 1,
        /// The least value is `-largest`, and not one below that.
        is_symmetric: 1,
        /// A larger value is an error.
        largest: 64,
    }
}
