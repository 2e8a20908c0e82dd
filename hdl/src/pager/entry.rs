//! A key in memory, and the search for it.

use weir_bitstreams::MAX_SHARES;
use weir_bitstreams::memory::{BEAT_WORDS, BUCKET_BITS, POINTER_BITS};
use weir_rtl::prelude::*;

use super::request::{DEPTH, Request, share};
use crate::keys::{Key, TableShape};
use crate::memory::beat;

/// A pointer to no entry.
pub fn nothing() -> Word<Fixed> {
    Word::fixed(POINTER_BITS, u64::MAX)
}

bundle! {
    /// A key, with its place in its bucket's list. Entries are numbered in the order in which their keys came.
    pub struct Entry<R>(shape: TableShape) {
        key: Key<R> = Key::new(shape),
        share: Word<R> = share(),
        bucket: Word<R> = BUCKET_BITS,
        /// The entry that came to the bucket before it.
        older: Word<R> = POINTER_BITS,
    }
}

bundle! {
    /// A request, with what has been found out so far about its key.
    pub struct Search<R>() {
        request: Request<R>,
        /// An earlier search may yet change its bucket, so that has not been read.
        is_deferred: Flag<R>,
        /// The lowest bits of that search's ticket.
        earlier: Word<R> = address_bits(DEPTH),
        /// The bucket points at the entry `newest`, which has been asked for.
        is_fetched: Flag<R>,
        newest: Word<R> = POINTER_BITS,
    }
}

bundle! {
    /// The offer to read a bucket or an entry of a share's.
    pub struct TableRead<R>() {
        valid: Flag<R>,
        share: Word<R> = share(),
        is_entry: Flag<R>,
        number: Word<R> = POINTER_BITS,
    }
}

module! {
    /// Lays an entry out in a beat, and the other way round: the key's words, and in the last word all the rest. A key's
    /// eighth word is taken to be unused. It is only wires.
    pub struct EntryPacking(shape: TableShape) {
        pub leaving: Entry<In> = Entry::new(shape),
        pub packed: Vec<Word<Out>> = beat(),
        pub arriving: Vec<Word<In>> = beat(),
        pub unpacked: Entry<Out> = Entry::new(shape),
        /// The fields of the last word, and it with the NULL flags so far.
        fields: Vec<Word<Local>> = many(3, |_| Word::new(64)),
        last: Vec<Word<Local>> = many(BEAT_WORDS, |_| Word::new(64)),
        _words: usize = shape.key_words.min(BEAT_WORDS - 1),
        _last: usize = BEAT_WORDS - 1,
        _bucket: usize = POINTER_BITS as usize,
        _share: usize = (POINTER_BITS + BUCKET_BITS) as usize,
        _nulls: usize = (POINTER_BITS + BUCKET_BITS + address_bits(MAX_SHARES)) as usize,
    }
}

impl Logic for EntryPacking {
    #[hdl_gen]
    fn update(&mut self) {
        self.fields[0].next = self.leaving.older.val();
        self.fields[1].next = self.leaving.bucket.val();
        self.fields[2].next = self.leaving.share.val();
        self.last[0].next =
            self.fields[0].val() | (self.fields[1].val() << self._bucket) | (self.fields[2].val() << self._share);
        self.unpacked.older.next = self.arriving[self._last].val();
        self.unpacked.bucket.next = self.arriving[self._last].val() >> self._bucket;
        self.unpacked.share.next = self.arriving[self._last].val() >> self._share;
        for i in 0..self._words {
            self.packed[i].next = self.leaving.key.words[i].val();
            self.last[i + 1].next = self.last[i].val().replace_bit(self._nulls + i, self.leaving.key.nulls[i].val());
            self.unpacked.key.words[i].next = self.arriving[i].val();
            self.unpacked.key.nulls[i].next = self.arriving[self._last].val().get_bit(self._nulls + i);
        }
        self.packed[self._last].next = self.last[self._words].val();
    }
}
