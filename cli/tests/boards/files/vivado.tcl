# Runs a build script with stand-ins for Vivado's commands, which check the files, modules and ports that it names.
set verilog ""
set constraints {}
set cells {}
set placed {}

proc ports_of {module} {
    if {![regexp "module $module \[^;\]*;" $::verilog header]} { error "there is no module $module" }
    lmap {- name} [regexp -all -inline {(?:input|output) wire (?:\[\d+:0\] )?(\w+)} $header] { set name }
}
# Every module that the design uses must be among its files.
proc check_modules {} {
    foreach {- module} [regexp -all -inline -line {^ +(weir_\w+) [#a-z]} $::verilog] { ports_of $module }
}
proc read_verilog {paths} { add_files $paths }
proc read_xdc {args} { add_files -fileset [lindex $args end] }
proc synth_design {args} {
    set ::ports [ports_of [dict get $args -top]]
    foreach text $::constraints { eval $text }
    puts "for [dict get $args -part]"
}
proc add_files {args} {
    foreach path [lindex $args end] {
        set text [read [open $path]]
        if {[lindex $args 0] eq "-fileset"} { lappend ::constraints $text } else { append ::verilog $text }
    }
}
proc set_property {args} {
    if {[lindex $args 0] eq "top"} { set ::ports [ports_of [lindex $args 1]] }
    if {"PACKAGE_PIN" in [lindex $args 1]} { lappend ::placed [lindex $args end] }
}
proc get_ports {names} {
    set names [regsub -all {\[[^]]*\]} $names ""]
    foreach name $names { if {$name ni $::ports} { error "there is no port $name" } }
    return $names
}
proc launch_runs {args} {
    check_modules
    foreach text $::constraints { eval $text }
    if {[lsort -unique $::placed] ne [lsort $::ports]} { error "the ports $::ports must each have a pin" }
}
proc get_property {name object} {
    if {[info exists ::env(MISSED)] && [string match *$::env(MISSED) $name]} { return -0.1 }
    dict get {PROGRESS 100% STATS.WNS 0.5 STATS.WHS 0.1 SLACK 0.1} $name
}

# Of Xilinx's own cells, only the names are checked.
proc create_bd_cell {- type - reference name} {
    dict set ::cells $name [expr {$type eq "module" ? [ports_of $reference] : ""}]
}
proc pin {suffix path} {
    lassign [split $path /] cell name
    set ports [dict get $::cells $cell]
    if {$ports ne "" && [lsearch -glob $ports $name$suffix] < 0} { error "there is no port $path" }
}
proc get_bd_cells {name} { dict get $::cells $name }
proc get_bd_pins {path} { pin "" $path }
proc get_bd_intf_pins {path} { pin _*valid $path }
proc get_bd_addr_segs {path} { pin _awaddr $path }
proc get_bd_addr_spaces {path} { pin _awaddr $path }
proc create_bd_design {name} { set ::design $name }
proc make_wrapper {args} { append ::verilog "module ${::design}_wrapper ();"; return {} }

foreach name {
    apply_bd_automation assign_bd_address connect_bd_intf_net connect_bd_net create_clock create_project current_design
    current_fileset current_project get_board_parts get_files get_runs save_bd_design set_false_path
    get_clocks get_timing_paths open_run opt_design place_design report_timing_summary report_utilization route_design
    set_input_delay set_max_delay set_output_delay validate_bd_design wait_on_run write_checkpoint write_hw_platform
} { proc $name {args} {} }

set argv [lassign $argv script]
source $script
