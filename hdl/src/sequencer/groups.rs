//! Takes the tokens of a batch through a loop, as many at once as have different keys.

use weir_bitstreams::settings::sequencer::PLACE_BITS;
use weir_rtl::prelude::*;

use super::issue::token_set;

module! {
    /// Of tokens that come in order, says within the cycle whether one `starts` a group. It does if one in the open group
    /// has its `hash`. Costs a register and a LUT for each hash.
    pub struct GroupFinder {
        pub valid: Flag<In>,
        pub hash: Word<In> = PLACE_BITS,
        /// No token of the batch follows.
        pub last: Flag<In>,
        pub clear: Flag<In>,
        pub starts: Flag<Out>,
        seen: Word<Control> = token_set(),
        kept: Word<Local> = token_set(),
    }
}

impl Logic for GroupFinder {
    #[hdl_gen]
    fn update(&mut self) {
        self.starts.next = self.seen.val().get_bit(self.hash.val().index());
        if !self.starts.val() {
            self.kept.next = self.seen.val();
        }
        if self.valid.val() {
            self.seen.next = self.kept.val().replace_bit(self.hash.val().index(), true);
        }
        if self.clear.val() | (self.valid.val() & self.last.val()) {
            self.seen.next = 0.into();
        }
    }
}

module! {
    /// Hands out the groups, one for each cycle in which it `steps`. Costs three sets of tokens and a decrementer.
    pub struct Groups {
        /// Takes new `tokens`, of which `firsts` start the second group and the later ones.
        pub loads: Flag<In>,
        pub tokens: Word<In> = token_set(),
        pub firsts: Word<In> = token_set(),
        pub steps: Flag<In>,
        pub has_group: Flag<Out>,
        /// The next group, or after the last one all the tokens.
        pub group: Word<Out> = token_set(),
        all: Word<Reg> = token_set(),
        left: Word<Reg> = token_set(),
        breaks: Word<Reg> = token_set(),
        is_open: Flag<Reg>,
        earlier: Word<Local> = token_set(),
    }
}

impl Logic for Groups {
    #[hdl_gen]
    fn update(&mut self) {
        self.earlier.next = (self.breaks.val() - 1) & !self.breaks.val();
        self.has_group.next = self.is_open.val();
        self.group.next = self.all.val();
        if self.is_open.val() {
            self.group.next = self.left.val() & self.earlier.val();
        }
        if self.loads.val() {
            self.all.next = self.tokens.val();
            self.left.next = self.tokens.val();
            self.breaks.next = self.firsts.val();
            self.is_open.next = true;
        } else if self.steps.val() {
            self.left.next = self.left.val() & !self.earlier.val();
            self.breaks.next = self.breaks.val() & (self.breaks.val() - 1);
            self.is_open.next = self.breaks.val().any();
        }
    }
}
