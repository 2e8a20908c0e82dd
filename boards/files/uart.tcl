foreach name {weir_uart.v weir_clock.v weir_top.v} {
    add_files [list [file join $here $name]]
}
set_property top weir_top [current_fileset]
