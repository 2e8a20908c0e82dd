//! What all blocks share: tokens, settings, flow control and the switch between them.

mod crosspoint;
mod multiplexer;
mod outbox;
mod setting;
mod switch;
mod token;
mod token_delay;

pub use crosspoint::{CellCrosspoint, Crosspoint};
pub use multiplexer::Multiplexer;
pub use outbox::{Outbox, TokenOutbox};
pub(crate) use setting::settings;
pub use setting::{Bus, Setting};
pub use switch::{Feed, Offer, Switch};
pub use token::{Cell, Token, contexts};
pub use token_delay::TokenDelay;
