# Makes a Vivado project beside this file, and builds its bitstream:
#     vivado -mode batch -source build.tcl
set here [file dirname [file normalize [info script]]]
create_project -force weir [file join $here project] -part @PART@
add_files -fileset constrs_1 [list [file join $here weir_top.xdc]]
foreach name {@SOURCES@} {
    add_files [list [file join $here $name]]
}
