open_run impl_1
write_hw_platform -fixed -include_bit -force [file join $here weir.xsa]
