// Runs a query on weir_engine with no other part of Weir. Give each weir command the same --engine.
//     weir compile query.sql --format hex -o words.hex
//     weir encode query.sql --input trades=trades.csv -o in.hex
//     iverilog -o testbench example/testbench.v weir_engine.v && vvp testbench
//     weir decode query.sql out.hex --dictionary in.hex.dictionary.json
`timescale 1ns / 1ps

module testbench;
    localparam DATA = @TDATA_BITS@, IN_USER = @IN_TUSER_BITS@, OUT_USER = @OUT_TUSER_BITS@;
    localparam ID = @TID_BITS@, DEST = @TDEST_BITS@;

    reg aclk = 0, aresetn = 0;
    always #5 aclk = !aclk;

    reg [63:0] word = 0, next_word;
    reg [ID + IN_USER + DATA:0] in = 0, next_in;
    wire [DEST + OUT_USER + DATA:0] out;
    reg word_valid = 0, word_last = 0, in_valid = 0, more;
    wire word_ready, in_ready, out_valid;
    wire out_last = out[DEST + OUT_USER + DATA];

    weir_engine engine (
        .aclk(aclk), .aresetn(aresetn),
        .s_axis_cfg_tdata(word), .s_axis_cfg_tlast(word_last),
        .s_axis_cfg_tvalid(word_valid), .s_axis_cfg_tready(word_ready),
        .s_axis_tdata(in[0 +: DATA]), .s_axis_tuser(in[DATA +: IN_USER]), .s_axis_tid(in[DATA + IN_USER +: ID]),
        .s_axis_tlast(in[ID + IN_USER + DATA]), .s_axis_tvalid(in_valid), .s_axis_tready(in_ready),
        .m_axis_tdata(out[0 +: DATA]), .m_axis_tuser(out[DATA +: OUT_USER]),
        .m_axis_tdest(out[DATA + OUT_USER +: DEST]), .m_axis_tlast(out[DEST + OUT_USER + DATA]),
        .m_axis_tvalid(out_valid), .m_axis_tready(1'b1),
        .s_axil_awaddr(12'd0), .s_axil_awvalid(1'b0), .s_axil_wdata(32'd0), .s_axil_wstrb(4'd0), .s_axil_wvalid(1'b0),
        .s_axil_bready(1'b0), .s_axil_araddr(12'd0), .s_axil_arvalid(1'b0), .s_axil_rready(1'b0)
    );

    // Inputs change on the falling edge. No ready follows an input within a cycle, so it can be read there too.
    integer words, beats, results;
    initial begin
        words = $fopen("words.hex", "r");
        beats = $fopen("in.hex", "r");
        results = $fopen("out.hex", "w");
        if (words == 0 || beats == 0 || results == 0) begin
            $display("error: words.hex and in.hex must be readable, and out.hex writable");
            $finish;
        end
        repeat (2) @(negedge aclk);
        aresetn = 1;

        more = $fscanf(words, "%h", next_word) == 1;
        while (more) begin
            word = next_word;
            more = $fscanf(words, "%h", next_word) == 1;
            word_last = !more;
            word_valid = 1;
            while (!word_ready) @(negedge aclk);
            @(negedge aclk);
        end
        word_valid = 0;

        while ($fscanf(beats, "%h", next_in) == 1) begin
            in = next_in;
            in_valid = 1;
            while (!in_ready) @(negedge aclk);
            @(negedge aclk);
        end
        in_valid = 0;
    end

    always @(negedge aclk)
        if (aresetn && out_valid) begin
            $fdisplay(results, "%h", out);
            if (out_last) begin
                $fclose(results);
                $finish;
            end
        end
endmodule
