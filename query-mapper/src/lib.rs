//! Maps a typed query plan to configuration words.
