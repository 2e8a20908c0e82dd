# Synthesises, places and routes one module with no pins, to learn its size and its clock before it joins a design:
#     vivado -mode batch -source out_of_context.tcl [-tclargs weir_feed]
set here [file dirname [file normalize [info script]]]
set top [lindex [concat $argv weir_engine] 0]
read_verilog [list [file join $here $top.v]]

# Synthesis reads its clock only from a file.
set channel [open [file join $here $top.clock.xdc] w]
puts $channel {create_clock -name aclk -period @PERIOD_NS@ [get_ports aclk]}
close $channel
read_xdc -mode out_of_context [list [file join $here $top.clock.xdc]]

synth_design -mode out_of_context -top $top -part @PART@
write_checkpoint -force [file join $here $top.dcp]
opt_design
place_design
route_design
report_utilization -file [file join $here $top.area.txt]
report_timing_summary -file [file join $here $top.timing.txt]
foreach kind {setup hold} {
    if {[get_property SLACK [get_timing_paths -$kind]] < 0} {
        error "$top misses a $kind time at @CLOCK_MHZ@ MHz: see $top.timing.txt"
    }
}
puts "$top meets @CLOCK_MHZ@ MHz; its checkpoint is $top.dcp"
