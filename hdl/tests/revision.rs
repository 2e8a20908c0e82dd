//! An engine's fingerprint must change whenever its hardware does.

use weir_bitstreams::Engine;

#[test]
fn the_hardware_is_that_of_its_revision() {
    let engine: Engine = "base = 'small'\nlanes = 1\nmerges = 1\njoins = 1".parse().unwrap();
    let found = (engine.fingerprint(), weir_hdl::design(&engine).unwrap().fingerprint());
    assert_eq!(
        found,
        (2_156_547_316_309, 13_764_390_436_112_027_539),
        "if the hardware has changed, raise HARDWARE_REVISION; then update both numbers"
    );
}
