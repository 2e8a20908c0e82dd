//! AXI4-Lite between a board's bridges and its registers.

use weir_hdl::LiteRequest;
use weir_rtl::prelude::*;

bundle! {
    /// What a subordinate drives that takes address and data together.
    pub struct LiteResponse<R>() {
        /// Both `awready` and `wready`.
        wready: Flag<R>,
        bvalid: Flag<R>,
        bresp: Word<R> = 2,
        arready: Flag<R>,
        rvalid: Flag<R>,
        rdata: Word<R> = 32,
    }
}

module! {
    /// Lets two managers take turns on one subordinate. Each must be always ready for a response, and have one
    /// transaction at a time. A change of turn takes a cycle. Costs a multiplexer of a request.
    pub struct Arbiter {
        pub requests: Vec<LiteRequest<In>> = many(2, |_| LiteRequest::new()),
        pub responses: Vec<LiteResponse<Out>> = many(2, |_| LiteResponse::new()),
        pub request: LiteRequest<Out>,
        pub response: LiteResponse<In>,
        owner: Word<Control> = 1,
        is_reading: Flag<Control>,
    }
}

impl Logic for Arbiter {
    #[hdl_gen]
    fn update(&mut self) {
        Signals::link(self.requests[self.owner.val().index()].val(), &mut self.request);
        self.is_reading.next = (self.request.arvalid.val() & self.response.arready.val())
            | (self.is_reading.val() & !self.response.rvalid.val());
        for i in 0..2 {
            if self.owner.val() == i {
                Signals::link(self.response.val(), &mut self.responses[i]);
            } else if (self.requests[i].awvalid.val() | self.requests[i].arvalid.val())
                & !(self.request.awvalid.val() | self.request.arvalid.val() | self.is_reading.val())
            {
                self.owner.next = i.into();
            }
        }
    }
}
