-- Keeps a request waiting while `sonde rebalance` moves its slot. A webhook that is refused is
-- never sent again, so it must be delayed instead.
core.register_action("wait_while_held", {"http-req"}, function(txn)
    while txn.c:table_gpt0(txn:get_var("txn.slot"), "held") == 1 do
        core.msleep(5)
    end
end)
