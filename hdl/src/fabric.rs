//! What all blocks share: tokens, settings, flow control and the switch between them.

mod outbox;
mod setting;
mod switch;
mod token;
mod token_delay;

pub use outbox::{Outbox, TokenOutbox};
pub(crate) use setting::settings;
pub use setting::{Bus, Setting};
pub use switch::{Feed, Offer, Switch};
pub use token::{Cell, Token, contexts};
pub use token_delay::TokenDelay;
