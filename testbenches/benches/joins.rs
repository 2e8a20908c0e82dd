//! Prints how joins scale with the compare lanes and with the streams.

fn main() -> anyhow::Result<()> {
    print!("{}", weir_testbenches::bench::joins::joins()?);
    Ok(())
}
