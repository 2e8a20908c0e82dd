//! An engine's fingerprint must change whenever its hardware does.

use weir_bitstreams::Engine;

#[test]
fn the_hardware_is_that_of_its_revision() {
    let engine: Engine = "base = 'small'\nlanes = 1\nmerges = 1\njoins = 1".parse().unwrap();
    let found = (engine.fingerprint(), weir_hdl::design(&engine).unwrap().fingerprint());
    assert_eq!(
        found,
        (12_637_316_027_310, 8_980_492_954_192_815_741),
        "if the hardware has changed, raise HARDWARE_REVISION; then update both numbers"
    );
}
